"""Cuts boxes out of frames."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import pad
from torchvision.transforms.v2.functional import InterpolationMode, resize

from vidrel.core.arrays import Floats, Ints, groups
from vidrel.video.decode import read_frames


def read_squares(
    path: Path, frames: Ints, boxes: Floats, side: int, pixel_aspect: float, device: str
) -> Iterator[torch.Tensor]:
    """A uint8 [3, side, side] for each box. Frames are sorted, and boxes in whole pixels."""
    for (_, pixels), rows in zip(read_frames(path, frames), groups(frames), strict=True):
        picture = torch.from_numpy(pixels).to(device).permute(2, 0, 1)
        for x1, y1, x2, y2 in boxes[rows].astype(np.int64).tolist():
            yield letterboxed(picture[:, y1:y2, x1:x2], side, pixel_aspect)


def resized(picture: torch.Tensor, width: float, height: float) -> torch.Tensor:
    size = [max(1, round(height)), max(1, round(width))]
    return resize(picture, size, InterpolationMode.BICUBIC, antialias=True)


def letterboxed(crop: torch.Tensor, side: int, pixel_aspect: float) -> torch.Tensor:
    """All of the crop, undistorted, on a grey square. A centre crop would behead people."""
    width, height = crop.shape[2] * pixel_aspect, crop.shape[1]
    zoom = side / max(width, height)
    fitted = resized(crop, width * zoom, height * zoom)
    rows, columns = side - fitted.shape[1], side - fitted.shape[2]
    return pad(fitted, (columns // 2, -(-columns // 2), rows // 2, -(-rows // 2)), value=120)
