"""Which frames the network sees, and how. Frames are uint8 [..., height, width, 3]."""

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.v2 import functional as pictures

from vidrel.core.arrays import Ints

MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]  # ImageNet's
WIDEST = 5 / 3  # the longer side is at most this many times the resolution


def sample_frames(start: int, end: int, video_fps: float, fps: float) -> Ints:
    """The first frame of [start, end) in each tick."""
    frames = np.arange(start, end)
    return frames[np.unique(np.floor(frames * (fps / video_fps)), return_index=True)[1]]


def resize(frames: Tensor, resolution: int) -> Tensor:
    """As at test time."""
    return scale_to(frames, resolution, longest_side(resolution))


def longest_side(resolution: int) -> int:
    return round(resolution * WIDEST)


def scale_to(frames: Tensor, shorter: int, longest: int | None = None) -> Tensor:
    height, width = frames.shape[-3:-1]
    low, high = sorted((height, width))
    if longest and high / low * shorter > longest:
        shorter = max(round(longest * low / high), 1)
    size = [shorter * height // low, shorter * width // low]
    # The published weights were trained on frames that were not smoothed before shrinking.
    return pictures.resize(frames.movedim(-1, -3), size, antialias=False).movedim(-3, -1)


def normalise(frames: Tensor) -> Tensor:
    """To float [..., 3, height, width]. Channels stay last in memory, which convolves faster."""
    return pictures.normalize(frames.movedim(-1, -3).to(torch.float32) / 255, MEAN, DEVIATION)


def box_scale(frames: Tensor) -> Tensor:
    """What a box in shares of the picture is multiplied by to be in pixels."""
    height, width = frames.shape[-3:-1]
    return torch.tensor([width, height, width, height], dtype=torch.float32)
