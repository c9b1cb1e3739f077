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
    codes = []
    for axis in (1, 2):
        share = inside.cumsum(axis) / inside.sum(axis, keepdim=True).clamp(min=1)
        codes.append(sine_code(2 * math.pi * share, width // 2))
    return torch.cat(codes, dim=-1).flatten(1, 2)
