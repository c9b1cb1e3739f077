"""What the boxes of a pair say, as cues from 0 to 1."""

import numpy as np
from scipy.special import expit

from vidrel.core import boxes
from vidrel.core.arrays import Floats, unit


def motion_cues(paths: Floats, times: Floats) -> dict[str, Floats]:
    """From `Scene.pair_paths`. Lengths are in box scales, and speeds in scales a second."""
    subject, target = paths[:, 0], paths[:, 1]
    scales = boxes.scale(paths).mean(axis=-1)
    reach = np.sqrt(scales.prod(axis=1))
    velocities = _velocities(paths, times) / reach[:, None, None]
    mine, theirs = velocities[:, 0], velocities[:, 1]
    offset = (boxes.centre(target) - boxes.centre(subject)).mean(axis=1)
    half_sizes = (boxes.size(subject) + boxes.size(target)).mean(axis=1) / 2
    across, down = (offset / np.maximum(half_sizes, 1)).T  # beyond ±1 the boxes are clear
    feet = (subject[..., 3] - target[..., 3]).mean(axis=1) / reach
    gap = boxes.gap(subject, target).mean(axis=1) / reach
    inside = boxes.covered(subject, target).mean(axis=1)
    holds = boxes.covered(target, subject).mean(axis=1)
    larger = np.log(scales[:, 0] / scales[:, 1])

    speed = np.linalg.norm(mine, axis=1)
    moves, they_move = _over(speed, 0.35, 0.1), _over(np.linalg.norm(theirs, axis=1), 0.35, 0.1)
    heading = (unit(mine) * unit(offset)).sum(axis=1)
    closing = ((mine - theirs) * unit(offset)).sum(axis=1)
    apart_speed = np.linalg.norm(mine - theirs, axis=1)
    locked = _under(apart_speed - 0.3 * speed, 0.3, 0.08)
    aligned = they_move * _over((unit(mine) * unit(theirs)).sum(axis=1), 0.7, 0.1)
    near, touch = _under(gap, 1.5, 0.4), _over(np.maximum(inside, holds), 0.1, 0.03)
    close = _under(gap, 0.25, 0.15)  # further up the picture mostly means further away
    separate = _under(np.maximum(inside, holds), 0.45, 0.08)
    stacked = _under(np.abs(across), 0.5, 0.1)
    overlapping = _over(np.maximum(inside, holds), 0.2, 0.05)
    return {
        "near": near,
        "far": _over(gap, 3, 0.5),
        "touch": touch,
        "on": overlapping * stacked * locked * _over(down, 0.1, 0.05) * _under(feet, 0.08, 0.04),
        "hold": _over(holds, 0.25, 0.08) * locked * _over(larger, 0.35, 0.12),
        "push": touch * moves * locked * _over(heading, 0.4, 0.15) * _over(abs(across), 0.4, 0.1),
        "inside": _over(inside, 0.85, 0.04) * locked,
        "follow": near * separate * moves * aligned * _over(heading, 0.7, 0.1),
        "with": _under(gap, 0.7, 0.2)
        * separate
        * moves
        * aligned
        * locked
        * _under(abs(feet), 0.4, 0.1),
        "toward": near * separate * moves * _over(heading, 0.7, 0.1) * _over(closing, 0.3, 0.1),
        "away": near * separate * moves * _over(-heading, 0.7, 0.1) * _over(-closing, 0.3, 0.1),
        "past": _under(gap, 0.5, 0.15) * moves * _over(apart_speed, 0.7, 0.15) * _passes(paths),
        "beside": _under(gap, 0.5, 0.15)
        * _over(abs(across), 0.5, 0.1)
        * _under(abs(feet), 0.35, 0.1),
        "front": touch * _over(feet, 0.2, 0.06) * _under(abs(down), 0.3, 0.1),
        "behind": touch * _over(-feet, 0.2, 0.06) * _under(abs(down), 0.3, 0.1),
        "above": close * stacked * _over(down, 0.5, 0.1),
        "beneath": close * stacked * _over(-down, 0.5, 0.1),
        "left": near * _over(across, 0.6, 0.1),
        "right": near * _over(-across, 0.6, 0.1),
        "larger": near * _over(larger, 0.25, 0.08),
        "smaller": near * _over(-larger, 0.25, 0.08),
        "fast": _over(speed, 1.5, 0.3),
        "moving": moves,
        "still": 1 - moves,
    }


def _velocities(paths: Floats, times: Floats) -> Floats:
    """A box that only grows, as when its object comes into view, has not moved."""
    edges = paths[:, :, -1] - paths[:, :, 0]
    near, far = edges[..., :2], edges[..., 2:]
    shared = np.where(near * far > 0, np.sign(near) * np.minimum(abs(near), abs(far)), 0)
    return shared / np.maximum(times[:, -1] - times[:, 0], 0.2)[:, None, None]


def _passes(paths: Floats) -> Floats:
    """Whether the object went from one side of the subject to the other."""
    offsets = unit(boxes.centre(paths[:, 1]) - boxes.centre(paths[:, 0]))
    return _under((offsets[:, 0] * offsets[:, -1]).sum(axis=1), 0.1, 0.2)


def _over(values: Floats, threshold: float, softness: float) -> Floats:
    return expit((values - threshold) / softness)


def _under(values: Floats, threshold: float, softness: float) -> Floats:
    return 1 - _over(values, threshold, softness)
