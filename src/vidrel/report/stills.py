"""The few pictures that the report shows of a video."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from vidrel.core import boxes
from vidrel.core.arrays import Floats, Ints, Pixels, groups
from vidrel.core.regions import Regions, Role
from vidrel.core.timeline import Timeline
from vidrel.video.decode import read_frames

MOST_FRAMES, FRAME_SIDE = 48, 640
MOST_PORTRAITS, PORTRAIT_SIDE = 120, 160


@dataclass(frozen=True)
class Stills:
    frames: Ints
    tracks: Ints  # the position in the TrackSet of a portrait's track; -1 for a whole frame
    ends: Ints  # of each picture in `jpegs`
    jpegs: Pixels

    def pictures(self) -> list[bytes]:
        return [part.tobytes() for part in np.split(self.jpegs, self.ends[:-1])]


def take_stills(path: Path, timeline: Timeline, regions: Regions) -> Stills:
    """Frames spread evenly over the video, and a portrait of each of the longest tracks."""
    scenes = np.flatnonzero(regions.roles == Role.BACKGROUND)
    scenes = scenes[np.linspace(0, len(scenes) - 1, min(len(scenes), MOST_FRAMES)).astype(int)]
    views = sorted(regions.views(regions.tracks.max() + 1), key=len)
    portraits = [regions.typical(rows) for rows in views[-MOST_PORTRAITS:]]
    chosen = np.sort([*scenes, *portraits])

    jpegs = []
    frames = regions.frames[chosen]
    for (_, pixels), rows in zip(read_frames(path, frames), groups(frames), strict=True):
        for row in chosen[rows]:
            side = PORTRAIT_SIDE if regions.roles[row] == Role.OBJECT else FRAME_SIDE
            jpegs.append(_jpeg(pixels, regions.boxes[row], side, timeline.pixel_aspect))
    ends = np.cumsum([len(jpeg) for jpeg in jpegs])
    return Stills(frames, regions.tracks[chosen, 0], ends, np.frombuffer(b"".join(jpegs), np.uint8))


def _jpeg(pixels: Pixels, box: Floats, side: int, pixel_aspect: float) -> bytes:
    size = boxes.size(box) * (pixel_aspect, 1)
    width, height = np.ceil(size * min(1, side / size.max())).astype(int)
    buffer = io.BytesIO()
    Image.fromarray(pixels).resize((width, height), box=tuple(box.tolist())).save(buffer, "JPEG")
    return buffer.getvalue()
