"""A clip to train on, and its augmentation. It is never flipped: sentences say left and right."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_area, clip_boxes_to_image

from vidrel.grounding.tubedetr.frames import box_scale, longest_side, scale_to

# By resolution: the shorter side at the end, the shorter side before a crop, a crop's least side.
SIDES = {
    224: ([128, 160, 192, 224], [100, 150, 200], [96]),
    352: ([224, 256, 288, 320, 352], [200, 250, 300], [192]),
}


@dataclass(frozen=True)
class Example:
    frames: Tensor  # uint8 [frames, height, width, 3]
    sentence: str
    start: int  # the span's first frame, as an index into `frames`
    boxes: Tensor  # [frames of the span, 4] xyxy in pixels of `frames`; at least one

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end <= len(self.frames):
            raise ValueError(f"[{self.start}, {self.end}) is no span of {len(self.frames)} frames")

    @property
    def end(self) -> int:
        return self.start + len(self.boxes)


def crop_in_time(
    example: Example, window: int, random: np.random.Generator, freely: bool = True
) -> Example:
    """Half of the time, loses frames around the span. Only a window too short cuts into it."""
    if freely and random.random() < 0.5:
        count = len(example.frames)
        first = random.integers(max(example.start, 1))
        last = random.integers(min(example.end, count - 1), count)
        example = _cut(example, int(first), int(last) + 1)
    if len(example.frames) > window:
        start = int(random.integers(max(example.start - window + 1, 0), example.end))
        example = _cut(example, start, start + window)
    return example


def crop_in_space(example: Example, resolution: int, random: np.random.Generator) -> Example:
    """A random size; half of the time after a crop, unless that would lose a whole box."""
    nearest = min(SIDES, key=lambda known: abs(known - resolution))
    final, before_crop, least = (
        int(random.choice(sides)) * resolution // nearest for sides in SIDES[nearest]
    )
    longest = longest_side(resolution)
    if random.random() < 0.5:
        example = _cropped(_scaled(example, before_crop), least, longest, random)
    return _scaled(example, final, longest)


def _cut(example: Example, start: int, end: int) -> Example:
    boxes = example.boxes[max(start - example.start, 0) : end - example.start]
    return replace(
        example, frames=example.frames[start:end], start=max(example.start - start, 0), boxes=boxes
    )


def _scaled(example: Example, shorter: int, longest: int | None = None) -> Example:
    frames = scale_to(example.frames, shorter, longest)
    boxes = example.boxes * box_scale(frames) / box_scale(example.frames)
    return replace(example, frames=frames, boxes=boxes)


def _cropped(example: Example, least: int, most: int, random: np.random.Generator) -> Example:
    whole = np.array(example.frames.shape[1:3])
    size = random.integers(least, np.minimum(whole, most), endpoint=True)
    top, left = random.integers(whole - size, endpoint=True).tolist()
    height, width = size.tolist()
    boxes = clip_boxes_to_image(example.boxes - torch.tensor([left, top] * 2), (height, width))
    if (box_area(boxes) <= 0).any():
        return example
    frames = example.frames[:, top : top + height, left : left + width]
    return replace(example, frames=frames, boxes=boxes)
