import numpy as np
import pytest

from vidrel.core import boxes
from vidrel.core.arrays import groups
from vidrel.core.tracks import Track, TrackSet

from support import track

A, B, FAR = np.array([[0, 0, 10, 10], [5, 0, 25, 10], [13, 14, 20, 20]], float)


def test_box_measures():
    assert boxes.iou(A, B) == pytest.approx(50 / 250)
    assert (boxes.covered(A, B), boxes.covered(B, A)) == (0.5, 0.25)
    assert (boxes.gap(A, B), boxes.gap(A, FAR), boxes.iou(A, FAR)) == (0, 5, 0)
    assert boxes.union(A, FAR).tolist() == [0, 0, 20, 20]
    assert boxes.xyxy_to_xywh(B).tolist() == [5, 0, 20, 10]


def test_groups_keep_their_order():
    assert [group.tolist() for group in groups(np.array([7, 2, 7, 2, 5]))] == [[1, 3], [4], [0, 2]]


def test_only_short_gaps_are_filled():
    sparse = Track(1, np.array([0, 2, 30]), np.array([A, B, FAR]), np.ones(3), 1, {})
    filled = sparse.filled(np.arange(40) / 10, max_gap_s=1)
    assert filled.frames.tolist() == [0, 1, 2, 30]
    assert filled.boxes[1].tolist() == [2.5, 0, 17.5, 10]


def test_a_track_set_gives_its_tracks_back():
    first, second = TrackSet.of([track(4, A, 3, 6), track(9, B, 0, 2, label="dog")])
    assert (first.id, first.start, first.end, first.votes) == (4, 3, 6, {"person": 1})
    assert (second.id, second.boxes.tolist(), second.votes) == (9, [B.tolist()] * 2, {"dog": 1})
