"""A small video of each answer, with its box drawn in, that any browser plays."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from vidrel.core.arrays import Floats, Ints, Pixels
from vidrel.core.timeline import Timeline
from vidrel.core.tubes import Answers
from vidrel.grounding.fusion import made_valid
from vidrel.video.decode import read_frames

MOST_CLIPS = 40  # a video: the best answers
FPS, MOST_FRAMES, SIDE = 10, 100, 480  # a longer answer plays faster


@dataclass(frozen=True)
class Clips:
    models: list[str]
    sentences: list[str]
    ends: Ints  # of each file in `mp4s`
    mp4s: Pixels

    def files(self) -> list[bytes]:
        return [part.tobytes() for part in np.split(self.mp4s, self.ends)[:-1]]


def cut_clips(path: Path, timeline: Timeline, answers: Mapping[str, Answers]) -> Clips:
    every = [
        (model, sentence, made_valid(tube))
        for model, own in answers.items()
        for sentence, tube in zip(own.sentences, own.tubes().values(), strict=True)
    ]
    best = sorted(every, key=lambda answer: -answer[2].score)[:MOST_CLIPS]
    size = np.array([timeline.width * timeline.pixel_aspect, timeline.height])
    width, height = 2 * np.ceil(size * min(1, SIDE / size.max()) / 2).astype(int)
    zoom = np.array([width / timeline.width, height / timeline.height] * 2)
    films, shown = [_Film(width, height) for _ in best], []
    for *_, tube in best:
        start, end = timeline.times[list(tube.span)]
        ticks = np.linspace(start, end, min(int((end - start) * FPS) + 1, MOST_FRAMES), False)
        shown.append(np.searchsorted(timeline.times, ticks, side="right") - 1)

    for frame, pixels in read_frames(path, np.concatenate([np.zeros(0, int), *shown])):
        picture = Image.fromarray(pixels).resize((width, height), reducing_gap=2)
        for film, frames, (*_, tube) in zip(films, shown, best, strict=True):
            for _ in range(np.count_nonzero(frames == frame)):
                film.add(picture, zoom * tube.boxes[np.searchsorted(tube.frames[:-1], frame)])
    files = [film.finish() for film in films]
    ends = np.cumsum([len(file) for file in files], dtype=np.int64)
    models, sentences = [answer[0] for answer in best], [answer[1] for answer in best]
    return Clips(models, sentences, ends, np.frombuffer(b"".join(files), np.uint8))


class _Film:
    def __init__(self, width: int, height: int) -> None:
        self._file = io.BytesIO()
        self._container = av.open(self._file, "w", format="mp4")
        options = {"crf": "26", "preset": "veryfast", "threads": "1"}
        self._stream = self._container.add_stream(
            "libx264", Fraction(FPS), options, width=int(width), height=int(height)
        )

    def add(self, picture: Image.Image, box: Floats) -> None:
        boxed = picture.copy()
        ImageDraw.Draw(boxed).rectangle(box.tolist(), outline=(255, 220, 0), width=3)
        self._container.mux(self._stream.encode(av.VideoFrame.from_image(boxed)))

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode())
        self._container.close()
        return self._file.getvalue()
