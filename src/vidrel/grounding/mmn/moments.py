"""A tube cut into equal clips. Cell [i, j] of its map is the moment from clip i through clip j."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vidrel.core.arrays import Floats, Ints, unit
from vidrel.core.boxes import iou


@dataclass(frozen=True)
class Moment:
    tube: int
    start: int  # [start, end), counted from the tube's first frame
    end: int
    score: float


def pool_parts(features: Floats, parts: int) -> Floats:
    """From [samples, width], evenly spread over a tube, to [parts, width]. Few samples repeat."""
    features, last = unit(features.astype(np.float32)), len(features) - 1
    return np.stack(
        [
            features[min(start, last) : max(end, start + 1)].mean(axis=0)
            for start, end in pairwise(_edges(len(features), parts))
        ]
    )


def moment_ious(start: int, boxes: Floats, true_start: int, truth: Floats, clips: int) -> Floats:
    """The vIoU of each moment, [clips, clips]. Both tubes have a box on each of their frames."""
    frames = np.arange(len(boxes)) + start - true_start  # counted from the truth's first
    shared = (frames >= 0) & (frames < len(truth))
    overlaps = np.zeros(len(boxes))
    overlaps[shared] = iou(boxes[shared], truth[frames[shared]])
    edges = _edges(len(boxes), clips)

    def sums(values: Floats) -> Floats:
        before = np.concatenate([[0], np.cumsum(values)])[edges]
        return np.triu(before[1:] - before[:-1, None])

    return (sums(overlaps) / (len(truth) + sums(1.0 - shared))).astype(np.float32)


def best_moment(scores: Floats, lengths: Sequence[int]) -> Moment:
    """From [tubes, clips, clips] and the tubes' lengths in frames. There must be a tube."""
    edges = np.stack([_edges(length, scores.shape[-1]) for length in lengths])
    has_frames = edges[:, :-1, None] < edges[:, None, 1:]
    best = np.where(has_frames, scores, -np.inf).argmax()
    tube, first, last = np.unravel_index(best, scores.shape)
    start, end = edges[tube, [first, last + 1]].tolist()
    return Moment(int(tube), start, end, float(scores[tube, first, last]))


def _edges(length: int, parts: int) -> Ints:
    return np.rint(np.arange(parts + 1) * length / parts).astype(int)
