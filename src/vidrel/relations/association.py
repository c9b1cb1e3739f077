"""Merges the scores of a pair's windows into spans."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from vidrel.core.arrays import Floats, groups
from vidrel.core.regions import Regions
from vidrel.core.relations import Relations

CARRY_SHARE = 0.6  # of min_score: a relation under way survives a weaker window


def merge_windows(
    regions: Regions, scores: Floats, predicates: Sequence[str], min_score: float
) -> Relations:
    """A relation is a run of a pair's touching windows, and scores the mean of its clear ones."""
    found, clarity = [], regions.clarity[regions.pair_regions[:, 2]]
    for pair in groups(regions.pair_tracks):
        spans = regions.pair_spans[pair]
        for rows in np.split(pair, np.flatnonzero(spans[1:, 0] > spans[:-1, 1]) + 1):
            for column in np.flatnonzero(scores[rows].max(axis=0) >= min_score):
                strong = ndimage.label(scores[rows, column] >= CARRY_SHARE * min_score)[0]
                for run in (rows[part] for (part,) in ndimage.find_objects(strong)):
                    if (
                        score := np.average(scores[run, column], weights=clarity[run])
                    ) >= min_score:
                        span = regions.pair_spans[run[0], 0], regions.pair_spans[run[-1], 1]
                        found.append((score, *regions.pair_tracks[run[0]], column, *span))
    table = np.array(sorted(found, key=lambda row: -row[0])).reshape(-1, 6)
    numbers = table[:, 1:].astype(np.int64)
    return Relations(
        tracks=numbers[:, :2],
        predicates=[predicates[column] for column in numbers[:, 2]],
        spans=numbers[:, 3:],
        scores=table[:, 0].astype(np.float32),
    )
