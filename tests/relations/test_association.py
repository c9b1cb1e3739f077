from itertools import combinations

import numpy as np
import pytest

from vidrel.core.relations import Relations
from vidrel.core.spans import span_ious
from vidrel.relations.association import likely_spans, merge_windows, submitted
from vidrel.relations.conflicts import without_conflicts

from support import scene_of, timeline, track

TIMES = np.arange(101) / 10


def windows(curve):
    """Of the second track towards the first, at 24 fps: window n is frames 12n to 12n + 24."""
    frames = 12 * (len(curve) + 1)
    actors = [track(n, [110 * n, 100, 110 * n + 60, 200], end=frames) for n in range(2)]
    scene = scene_of(actors, timeline(frames, 24))
    scores = np.zeros((2 * len(curve), 2))
    scores[scene.regions.pair_tracks[:, 0] == 1, 1] = curve
    return scene.regions, scene.timeline.times, scores, ["never", "chase"]


def test_a_relation_survives_a_dip_but_not_a_pause():
    found = merge_windows(*windows([0.9, 0.4, 0.8, *[0] * 8, 0.6, 0.6, 0.6]), 0.5)
    assert (found.predicates, found.tracks.tolist()) == (["chase"] * 2, [[1, 0]] * 2)
    assert found.spans.tolist() == [[0, 48], [132, 180]]
    assert found.scores == pytest.approx([0.7, 0.6])


def test_a_brief_sure_event_is_kept():
    assert merge_windows(*windows([0] * 6 + [0.8] + [0] * 6), 0.3).spans.tolist() == [[72, 96]]


def test_scores_that_hover_at_the_bar_make_one_row():
    curve = np.random.default_rng(0).normal(0.34, 0.08, 600)
    assert len(merge_windows(*windows(curve), 0.3).scores) == 1


def test_guesses_hedge_between_one_event_and_two():
    found = likely_spans(*windows([0.9] * 6 + [0.3] * 8 + [0.9] * 6), [["chase"]], True)
    overlaps = span_ious(np.r_[[[0, 84], [168, 252], [0, 252]], found.spans[:4]])[:3, 3:]
    assert (overlaps.max(axis=1) >= 0.5).all()
    assert all(span_ious(np.array(two))[0, 1] < 0.9 for two in combinations(found.spans, 2))


def test_found_tracks_do_not_bet_on_a_bare_match():
    """With true boxes, the whole span of 72 frames just matches the event of 36."""
    scores = windows([0.95] * 2 + [0.02] * 3)
    assert likely_spans(*scores, [["chase"]], True).spans[0].tolist() == [0, 72]
    assert likely_spans(*scores, [["chase"]], False).spans[:2].tolist() == [[0, 60], [0, 36]]


def test_novel_predicates_get_a_full_ranking_of_their_own():
    names, pairs = ["base"] * 300 + ["novel"] * 300, np.zeros((600, 2), int)
    ranked = Relations(pairs, names, pairs, np.linspace(1, 0, 600))
    assert submitted(ranked, ["base", "novel"], ["novel"]).predicates == names[100:500]


@pytest.mark.parametrize(
    ("strong", "weak", "pair", "left"),
    [
        ("left of", "stand right", (0, 1), [[0, 30], [60, 100]]),
        ("left of", "left of", (1, 0), [[0, 30], [60, 100]]),
        ("sit on", "beneath", (0, 1), [[0, 30], [60, 100]]),
        ("move toward", "move away from", (0, 1), [[0, 30], [60, 100]]),
        ("larger", "smaller than", (0, 1), [[0, 30], [60, 100]]),
        ("left of", "right of", (1, 0), [[0, 100]]),
        ("move toward", "move away from", (1, 0), [[0, 100]]),
        ("next to", "next to", (1, 0), [[0, 100]]),
        ("left of", "right of", (0, 2), [[0, 100]]),
    ],
)
def test_the_weaker_of_two_opposites_gives_way(strong, weak, pair, left):
    both = Relations(
        np.array([(0, 1), pair]),
        [strong, weak],
        np.array([[30, 60], [0, 100]]),
        np.array([0.9, 0.4]),
    )
    assert without_conflicts(both, TIMES).spans.tolist() == [[30, 60], *left]
