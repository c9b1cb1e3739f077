"""Box maths. Boxes are float `xyxy` on the last axis, far edge exclusive; all broadcast."""

import numpy as np

from vidrel.core.arrays import Floats


def size(boxes: Floats) -> Floats:
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0)


def area(boxes: Floats) -> Floats:
    return size(boxes).prod(axis=-1)


def centre(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def scale(boxes: Floats) -> Floats:
    """The side of a square of the same area: the unit that distances are measured in."""
    return np.sqrt(np.maximum(area(boxes), 1))


def intersection(a: Floats, b: Floats) -> Floats:
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.maximum(sides, 0).prod(axis=-1)


def iou(a: Floats, b: Floats) -> Floats:
    shared = intersection(a, b)
    return shared / np.maximum(area(a) + area(b) - shared, 1e-9)


def covered(a: Floats, by: Floats) -> Floats:
    """The share of `a` that lies inside `by`."""
    return intersection(a, by) / np.maximum(area(a), 1e-9)


def gap(a: Floats, b: Floats) -> Floats:
    """The shortest distance between two boxes; zero where they touch."""
    apart = np.maximum(a[..., :2], b[..., :2]) - np.minimum(a[..., 2:], b[..., 2:])
    return np.linalg.norm(np.maximum(apart, 0), axis=-1)


def union(a: Floats, b: Floats) -> Floats:
    near, far = np.minimum(a[..., :2], b[..., :2]), np.maximum(a[..., 2:], b[..., 2:])
    return np.concatenate([near, far], axis=-1)


def shift(boxes: Floats, offset: Floats) -> Floats:
    return boxes + np.concatenate([offset, offset], axis=-1)


def clip(boxes: Floats, width: float, height: float) -> Floats:
    return np.clip(boxes, 0, np.array([width, height, width, height], boxes.dtype))


def xyxy_to_xywh(boxes: Floats) -> Floats:
    return np.concatenate([boxes[..., :2], size(boxes)], axis=-1)


def xywh_to_xyxy(boxes: Floats) -> Floats:
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)
