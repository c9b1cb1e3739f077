from dataclasses import replace

import numpy as np
import pytest

from vidrel import config
from vidrel.core import boxes
from vidrel.core.regions import Role
from vidrel.core.tracks import TrackSet
from vidrel.relations.association import merge_windows
from vidrel.relations.caption_choice import regions_to_caption
from vidrel.relations.regions import find_regions, windows

from support import timeline, track

SETTINGS = config.Regions()
ROW = [track(n, [110 * n, 100, 110 * n + 60, 200]) for n in range(3)]


def regions_of(actors, video=None, settings=SETTINGS):
    return find_regions(TrackSet.of(actors), video or timeline(), settings)


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_windows_go_by_seconds_and_stop_at_cuts(fps):
    spans = np.array(list(windows(timeline(3 * fps, fps, cuts=[2 * fps]), SETTINGS))) / fps
    assert spans.tolist() == [[0, 1], [0.5, 1.5], [1, 2], [2, 3]]


def test_each_crop_is_listed_once_and_pairs_index_it():
    regions = regions_of(ROW)
    assert np.bincount(regions.roles).tolist() == [7 * 3, 7 * 3, 7]
    assert len(regions.pair_tracks) == 7 * 6
    assert len(np.unique(np.c_[regions.frames, regions.boxes], axis=0)) == len(regions.frames)
    subject, target, union, background = regions.pair_regions.T
    assert (regions.tracks[regions.pair_regions[:, :2], 0] == regions.pair_tracks).all()
    assert (
        regions.boxes[union] == boxes.union(regions.boxes[subject], regions.boxes[target])
    ).all()
    assert (regions.boxes[background] == [0, 0, 640, 480]).all()


def test_a_union_that_is_another_crop_is_not_repeated():
    regions = regions_of([track(1, [0, 0, 300, 200]), track(2, [50, 50, 90, 90])])
    assert Role.UNION not in regions.roles
    assert (regions.tracks[regions.pair_regions[:, 2], 0] == 0).all()


def test_a_brief_or_lone_track_still_has_a_region():
    regions = regions_of([track(1, [5, 5, 50, 50], 0, 3)])
    assert regions.tracks[regions.roles == Role.OBJECT].tolist() == [[0, -1]]
    assert regions_of([]).roles.tolist() == [Role.BACKGROUND] * 7


def test_the_cap_keeps_the_closest_pairs_and_is_counted():
    regions = regions_of(ROW, settings=config.Regions(max_pairs=2))
    assert {tuple(sorted(pair)) for pair in regions.pair_tracks.tolist()} == {(0, 1), (1, 2)}
    assert (regions.capped_windows, regions_of(ROW).capped_windows) == (7, 0)


def test_captions_are_spaced_in_time_and_skip_specks():
    regions = regions_of([ROW[0], track(5, [600, 400, 610, 410])])
    roles = [regions.roles[regions_to_caption(regions, timeline(), s)] for s in (10, 2, 0)]
    assert [np.bincount(chosen).tolist() for chosen in roles] == [[1, 1, 1], [2, 2, 2], [14, 7, 7]]


def test_a_benchmark_s_grid_ignores_rates_and_cuts():
    spans = list(windows(timeline(70, 25, cuts=[20]), config.Regions(frame_grid_fps=30)))
    assert spans == [(0, 30), (15, 45), (30, 60), (45, 70)]


def test_a_window_may_be_seen_in_several_frames():
    regions = regions_of(ROW[:2], timeline(60, 30), config.Regions(frames_per_window=2))
    rows = regions.pair_tracks[:, 0] == 0
    assert regions.frames[regions.pair_regions[rows, 0]].tolist() == [7, 22, 22, 37, 37, 52]
    assert len(regions.frames) == 4 * 4
    scores = np.zeros((len(rows), 1))
    scores[rows, 0] = [1, 0.8, 0.2, 0.2, 0, 0]
    found = merge_windows(regions, timeline(60, 30).times, scores, ["chase"], 0.5)
    assert (found.spans.tolist(), found.scores.tolist()) == ([[0, 30]], [pytest.approx(0.9)])


def test_a_pair_s_span_stops_at_a_gap():
    frames = np.r_[0:30, 60:90]
    broken = replace(ROW[0], frames=frames, boxes=ROW[0].boxes[frames], seen=np.ones(60))
    spans = regions_of([broken, ROW[1]], timeline(90, 30)).pair_spans
    assert np.unique(spans, axis=0).tolist() == [[0, 30], [15, 30], [60, 90]]
