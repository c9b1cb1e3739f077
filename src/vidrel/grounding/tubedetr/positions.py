"""Fixed sine codes for where a cell is in its frame, and a frame in its clip."""

import math

import torch
from torch import Tensor

LONGEST_WAVE = 10_000


def sine_code(values: Tensor, width: int) -> Tensor:
    """[...] to [..., width]: a sine and a cosine for each wavelength in turn."""
    exponents = torch.arange(0, width, 2, device=values.device) / width
    angles = values[..., None] / LONGEST_WAVE**exponents
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)


def grid_code(inside: Tensor, width: int) -> Tensor:
    """[clips, rows, columns] to [clips, cells, width]. The picture, less padding, spans 2π."""
    codes = [sine_code(2 * math.pi * _shares(inside, axis, 0), width // 2) for axis in (1, 2)]
    return torch.cat(codes, dim=-1).flatten(1, 2)


def grid_centres(inside: Tensor) -> Tensor:
    return torch.stack([_shares(inside, axis, 0.5) for axis in (2, 1)], dim=-1).flatten(1, 2)


def _shares(inside: Tensor, axis: int, back: float) -> Tensor:
    return (inside.cumsum(axis) - back) / inside.sum(axis, keepdim=True).clamp(min=1)
