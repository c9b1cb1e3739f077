"""Turns the scores of a pair's windows into spans: rows to read, or guesses for a benchmark."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vidrel.core.arrays import Floats, Ints
from vidrel.core.regions import Regions
from vidrel.core.relations import Relations
from vidrel.core.spans import level_runs, runs, span_ious
from vidrel.core.wording import PASSING, parse

READING_BLUR_S = 0.75  # a relation does not come and go faster than this
CARRY_SHARE = 0.5  # of the bar: a relation under way survives weaker windows
BLURS_S = (0.5, 2, 8)  # how long a model's errors may last
BRIEF_BLURS_S = (0.25, 0.5, 1)
MOST_GUESSES = 8  # for one pair and predicate
MATCHING_IOU = 0.5
FOUND_BOX_IOUS = (0.65, 0.95)  # how well a detector's track usually covers its object
SUBMITTED = 200  # relations a video, in each split of a benchmark


class _Chain(NamedTuple):
    """An unbroken run of one pair's windows."""

    pair: Ints
    spans: Ints
    scores: Floats  # [windows, predicates]
    weights: Floats  # how clear each window's view is
    hop_s: float

    def blurred(self, seconds: float) -> Floats:
        columns = np.c_[self.scores * self.weights[:, None], self.weights]
        sums = gaussian_filter1d(columns, seconds / self.hop_s, axis=0)
        return sums[:, :-1] / sums[:, -1:]


def merge_windows(
    regions: Regions, times: Floats, scores: Floats, predicates: Sequence[str], min_score: float
) -> Relations:
    """A relation is a run of windows that reaches `min_score`, and scores their mean."""
    found: list[tuple[Any, ...]] = []
    for chain in _chains(regions, times, scores):
        steady = chain.blurred(READING_BLUR_S)
        for column, first, end in zip(*runs(CARRY_SHARE * min_score <= steady.T), strict=True):
            # The blur finds the run, and its own windows say where it starts and ends.
            own = chain.scores[first:end, column]
            strong = np.flatnonzero(own >= max(min_score, steady[first:end, column].max() / 2))
            if len(strong):
                run = slice(first + strong[0], first + strong[-1] + 1)
                score = np.average(chain.scores[run, column], weights=chain.weights[run])
                span = chain.spans[run][0, 0], chain.spans[run][-1, 1]
                found += [(score, *chain.pair, column, *span)] if score >= min_score else []
    return _ranked(found, predicates)


def likely_spans(
    regions: Regions,
    times: Floats,
    scores: Floats,
    predicates: Sequence[str],
    splits: Sequence[Collection[str]],
    true_boxes: bool,
) -> Relations:
    """Spans that may overlap, each scored by its chance of matching a true one.

    Windows' scores are probabilities, and their errors last, so they are blurred in several ways.
    """
    chains = list(_chains(regions, times, scores))
    is_brief = np.array([parse(name).place in PASSING for name in predicates])
    blurs = list(zip(BRIEF_BLURS_S, BLURS_S, strict=True))
    curves = [
        np.stack([np.where(is_brief, *map(chain.blurred, both)) for both in blurs])
        for chain in chains
    ]
    peaks = np.array([curve.max(axis=1).mean(axis=0) for curve in curves])
    owners, columns = np.divmod(np.argsort(-peaks.ravel(), kind="stable"), len(predicates))
    hopeful = _best_of_each(np.array(predicates)[columns], splits)
    found = []
    for owner, column in np.c_[owners, columns][hopeful]:
        guesses = _guesses(chains[owner].spans, times, curves[owner][..., column], true_boxes)
        found += [(chance, *chains[owner].pair, column, *span) for chance, span in guesses]
    return submitted(_ranked(found, predicates), *splits)


def submitted(relations: Relations, *splits: Collection[str]) -> Relations:
    """The best of each split's predicates, so that the novel ones get a full ranking too."""
    return relations.take(_best_of_each(np.array(relations.predicates), splits))


def _best_of_each(ranked_names: np.ndarray, splits: Sequence[Collection[str]]) -> Ints:
    best = [np.flatnonzero(np.isin(ranked_names, list(split)))[:SUBMITTED] for split in splits]
    return np.unique(np.concatenate(best))


def _guesses(
    windows: Ints, times: Floats, curves: Floats, true_boxes: bool
) -> Iterator[tuple[float, Ints]]:
    """Each guess is the span that matches most of what the ones before it would miss."""
    first, end, chances = level_runs(curves)
    spans = np.c_[windows[first, 0], windows[end - 1, 1]]
    overlap, seconds = span_ious(times[spans]), np.diff(times[spans])
    if true_boxes:
        matches = (overlap >= MATCHING_IOU).astype(float)
    else:  # the boxes' own IoU must make up what the spans' lacks
        matches = np.interp(MATCHING_IOU / np.maximum(overlap, 1e-9), FOUND_BOX_IOUS, (1, 0))
    # A bare match is easily lost; and a moment is mostly part of a longer event, of which a
    # broken track shows no more.
    worth = matches * (1 + overlap) / 2 * seconds**2 / (seconds**2 + 1)
    for _ in range(MOST_GUESSES):
        gains = worth @ chances
        if gains[best := gains.argmax()] <= 0:
            return
        yield gains[best], spans[best]
        chances = chances * (1 - matches[best])
        worth[best] = 0


def _chains(regions: Regions, times: Floats, scores: Floats) -> Iterator[_Chain]:
    clarity = regions.clarity[regions.pair_regions[:, 2]]
    for rows in regions.chains():
        spans, window = np.unique(regions.pair_spans[rows], axis=0, return_inverse=True)
        weights = np.bincount(window.ravel(), clarity[rows]).astype(float)
        weighted = np.zeros((len(spans), scores.shape[1]))
        np.add.at(weighted, window.ravel(), scores[rows] * clarity[rows, None])
        hop_s = max(np.ptp(times[spans].mean(axis=1)) / max(len(spans) - 1, 1), 0.05)
        yield _Chain(
            regions.pair_tracks[rows[0]], spans, weighted / weights[:, None], weights, hop_s
        )


def _ranked(rows: Sequence[tuple[float, ...]], predicates: Sequence[str]) -> Relations:
    table = np.array(rows, float).reshape(-1, 6)
    table = table[np.argsort(-table[:, 0], kind="stable")]
    numbers = table[:, 1:].astype(np.int64)
    return Relations(
        tracks=numbers[:, :2],
        predicates=[predicates[column] for column in numbers[:, 2]],
        spans=numbers[:, 3:],
        scores=table[:, 0].astype(np.float32),
    )
