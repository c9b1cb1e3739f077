"""What is known of a video without looking at any object in it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vidrel.core.arrays import Floats, Ints

EARLY_S = 0.002  # timestamps are often rounded to the millisecond, and so fall short of a tick


@dataclass(frozen=True)
class Timeline:
    width: int
    height: int
    pixel_aspect: float  # the width of a pixel over its height
    times: Floats  # [frames + 1] seconds; the last is when the video ends
    cuts: Ints  # the first frame of every shot but the first
    camera: Floats  # [frames, 2] how far the background has moved in the picture, in pixels
    sampled: Ints  # the frames that the detector looks at
    damage: str = ""  # why only part of the file decodes

    @classmethod
    def unseen(cls, width: int, height: int, frames: int, fps: float) -> "Timeline":
        """From what an annotation says of a video."""
        times, none = np.arange(frames + 1) / fps, np.zeros(0, np.int64)
        return cls(width, height, 1.0, times, none, np.zeros((frames, 2)), none)

    @property
    def frames(self) -> int:
        return len(self.times) - 1

    @property
    def fps(self) -> float:
        return self.frames / float(self.times[-1])

    @property
    def shots(self) -> list[tuple[int, int]]:
        return list(pairwise([0, *self.cuts.tolist(), self.frames]))

    def mismatch(self, width: int, height: int, frames: int) -> str:
        """Why labels made for such a video do not belong to this one; nothing if they do."""
        if (width, height, frames) == (self.width, self.height, self.frames):
            return ""
        return (
            f"made for a video of {width}x{height} with {frames} frames, "
            f"but this is {self.width}x{self.height} with {self.frames} frames"
        )
