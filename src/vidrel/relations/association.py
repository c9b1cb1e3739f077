"""Merges the scores of a pair's windows into spans."""

from collections.abc import Collection, Sequence

import numpy as np

from vidrel.core.arrays import Floats
from vidrel.core.regions import Regions
from vidrel.core.relations import Relations

CARRY_SHARE = 0.6  # of the bar: a relation under way survives a weaker window
SUBMITTED = 200  # relations a video, in each split of a benchmark


def merge_windows(
    regions: Regions, scores: Floats, predicates: Sequence[str], min_score: float | None
) -> Relations:
    """A relation is a run of a pair's touching windows, and scores the mean of its clear ones.

    Without `min_score` nothing is left out, and the bar is the pair's best for each predicate.
    """
    found, clarity = [np.zeros((0, 6))], regions.clarity[regions.pair_regions[:, 2]]
    for rows in regions.chains():
        spans, window = np.unique(regions.pair_spans[rows], axis=0, return_inverse=True)
        weights = np.bincount(window.ravel(), clarity[rows])
        weighted = np.zeros((len(spans), len(predicates)))
        np.add.at(weighted, window.ravel(), scores[rows] * clarity[rows, None])
        means = weighted / weights[:, None]
        strong = means >= CARRY_SHARE * (min_score or means.max(axis=0))
        edges = np.diff(strong.T.astype(np.int8), prepend=0, append=0)
        (columns, first), (_, end) = np.nonzero(edges > 0), np.nonzero(edges < 0)
        totals, weight = (
            np.pad(weighted.cumsum(axis=0), ((1, 0), (0, 0))),
            np.r_[0, weights.cumsum()],
        )
        score = (totals[end, columns] - totals[first, columns]) / (weight[end] - weight[first])
        pair = np.tile(regions.pair_tracks[rows[0]], (len(score), 1))
        runs = np.c_[score, pair, columns, spans[first, 0], spans[end - 1, 1]]
        found.append(runs[score >= (min_score or 0)])
    table = np.concatenate(found)
    table = table[np.argsort(-table[:, 0], kind="stable")]
    numbers = table[:, 1:].astype(np.int64)
    return Relations(
        tracks=numbers[:, :2],
        predicates=[predicates[column] for column in numbers[:, 2]],
        spans=numbers[:, 3:],
        scores=table[:, 0].astype(np.float32),
    )


def submitted(relations: Relations, *splits: Collection[str]) -> Relations:
    """The best of each split's predicates, so that the novel ones get a full ranking too."""
    best = (
        np.flatnonzero(np.isin(relations.predicates, list(split)))[:SUBMITTED] for split in splits
    )
    return relations.take(np.unique(np.concatenate(list(best))))
