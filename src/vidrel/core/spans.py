"""Half-open spans, and the spans that curves over time suggest."""

import numpy as np

from vidrel.core.arrays import Bools, Floats, Ints

LEVELS = 32


def runs(holds: Bools) -> tuple[Ints, Ints, Ints]:
    """The row, start and end of each run of true values."""
    edges = np.diff(holds.astype(np.int8), prepend=0, append=0)
    (row, first), (_, end) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    return row, first, end


def level_runs(curves: Floats) -> tuple[Ints, Ints, Floats]:
    """The start, end and chance of each run that the truth might be.

    The truth is taken to be the runs of one of the curves above a level drawn evenly from 0 to 1.
    """
    peaks, length = curves.max(axis=1), curves.shape[1]
    levels = peaks[:, None] * (np.arange(LEVELS) + 0.5) / LEVELS
    draw, first, end = runs((curves[:, None] >= levels[..., None]).reshape(-1, length))
    distinct, same = np.unique(first * (length + 1) + end, return_inverse=True)
    first, end = np.divmod(distinct, length + 1)
    return first, end, np.bincount(same, peaks[draw // LEVELS]) / levels.size


def sample_edges(frames: Ints, span: tuple[int, int]) -> Ints:
    """Cuts a span into a part for each frame sampled from it, halfway between the samples."""
    return np.r_[span[0], (frames[1:] + frames[:-1] + 1) // 2, span[1]]


def span_ious(spans: Floats | Ints) -> Floats:
    """Of each with each."""
    start, end = spans.T.astype(float)
    shared = np.maximum(np.minimum.outer(end, end) - np.maximum.outer(start, start), 0)
    return shared / (np.add.outer(end - start, end - start) - shared)
