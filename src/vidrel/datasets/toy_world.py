"""What the generated datasets share: coloured shapes on a tiled floor, filmed and annotated."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from vidrel.core import boxes
from vidrel.core.arrays import Floats
from vidrel.store.atomic import replacing

SIDE = 256
COLOURS = {
    "red_circle": (225, 30, 30),
    "blue_square": (30, 60, 230),
    "green_triangle": (20, 170, 40),
    "orange_square": (250, 140, 10),
    "purple_circle": (150, 30, 200),
    "yellow_triangle": (240, 225, 10),
}


def stay_clear(paths: Floats) -> bool:
    """Of each other and of the picture's edges."""
    apart = all(boxes.gap(a, b).min() > 10 for a, b in combinations(paths, 2))
    return bool(apart and paths.min() >= 0 and paths.max() <= SIDE)


def tiled_floor(random: np.random.Generator) -> Image.Image:
    """Its texture shows that the camera stands still."""
    tiles = random.integers(190, 240, (32, 32), np.uint8)
    return Image.fromarray(tiles).resize((SIDE, SIDE), Image.Resampling.NEAREST).convert("RGB")


def draw_shape(pen: ImageDraw.ImageDraw, name: str, box: Floats) -> None:
    x1, y1, x2, y2 = box - (0, 0, 1, 1)
    if name.endswith("triangle"):
        pen.polygon([(boxes.centre(box)[0], y1), (x2, y2), (x1, y2)], COLOURS[name])
    else:
        (pen.ellipse if name.endswith("circle") else pen.rectangle)((x1, y1, x2, y2), COLOURS[name])


def film(path: Path, pictures: Iterable[Image.Image], fps: int) -> None:
    with replacing(path) as draft, av.open(str(draft), "w", format="mp4") as container:
        options = {"crf": "18", "preset": "veryfast", "threads": "1"}
        stream = container.add_stream("libx264", fps, options, width=SIDE, height=SIDE)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())


def annotation(
    video: str, names: Sequence[str], paths: Floats, fps: int, relations: Sequence[object]
) -> dict[str, object]:
    """As VidVRD's and VidOR's."""
    return {
        "video_id": video,
        "frame_count": paths.shape[1],
        "fps": fps,
        "width": SIDE,
        "height": SIDE,
        "subject/objects": [{"tid": tid, "category": name} for tid, name in enumerate(names)],
        "trajectories": [
            [
                {"tid": tid, "bbox": {"xmin": x1, "ymin": y1, "xmax": x2 - 1, "ymax": y2 - 1}}
                for tid, (x1, y1, x2, y2) in enumerate(frame)
            ]
            for frame in paths.swapaxes(0, 1).astype(int).tolist()
        ],
        "relation_instances": relations,
    }
