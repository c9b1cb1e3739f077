from dataclasses import replace

import numpy as np
import pytest

from vidrel import config
from vidrel.core import boxes
from vidrel.core.arrays import unit
from vidrel.core.detections import Detections
from vidrel.tracking.appearance import describe
from vidrel.tracking.tracker import track_video

from support import timeline, track

CLASSES = ["person", "dog", "cat", "bicycle"]
PERSON = [50, 100, 90, 200]


def tracked(video, *actors, score=lambda actor, frame: 0.99, label=None):
    """Detects the actors, a little off, wherever `score` is above 0. Each id has its own looks."""
    random, rows = np.random.default_rng(0), []
    for frame in video.sampled:
        for actor in actors:
            if actor.start <= frame < actor.end and score(actor, frame):
                name = label(frame) if label else next(iter(actor.votes))
                box = actor.boxes_at(frame) + random.normal(0, 1, 4)
                looks = unit(np.eye(8)[actor.id] + 0.3 + random.normal(0, 0.05, 8))
                rows.append((frame, box, score(actor, frame), CLASSES.index(name), looks))
    columns = map(np.array, zip(*rows, strict=True))
    return list(track_video(Detections(*columns, CLASSES, 0.9), video, config.Track()))


def follows(found, actor):
    same_frames = found.frames.tolist() == actor.frames.tolist()
    return same_frames and boxes.iou(found.boxes, actor.boxes).min() > 0.6


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_a_track_has_every_frame_from_the_first_and_through_an_occlusion(fps):
    actor = track(1, PERSON, end=6 * fps, step=(60 / fps, 0))
    (found,) = tracked(
        timeline(6 * fps, fps), actor, score=lambda _, f: 0.99 * (not 2 < f / fps < 3.5)
    )
    assert follows(found, actor)
    assert (found.seen[0], found.seen[3 * fps]) == (1, 0)


def test_two_who_meet_and_turn_back_keep_their_identities():
    there_and_back = 3 * np.r_[0:50, 50:0:-1][:, None] * [1, 0, 1, 0]
    left = replace(track(1, PERSON), boxes=np.add(PERSON, there_and_back, dtype=float))
    right = replace(
        track(2, PERSON), boxes=np.add([358, 100, 398, 200], -there_and_back, dtype=float)
    )
    found = sorted(tracked(timeline(), left, right), key=lambda found: found.boxes[0, 0])
    assert [follows(*pair) for pair in zip(found, (left, right), strict=True)] == [True, True]


def test_weak_boxes_carry_a_track_on_but_start_none():
    actor, ghost = track(1, PERSON, step=(2, 0)), track(2, [400, 300, 440, 400])
    (found,) = tracked(
        timeline(), actor, ghost, score=lambda a, f: 0.99 if a is actor and 30 < f < 60 else 0.5
    )
    assert follows(found, actor)


def test_no_track_crosses_a_cut():
    found = tracked(timeline(cuts=[40]), track(1, PERSON))
    assert [(one.start, one.end) for one in found] == [(0, 40), (40, 100)]


def test_a_jerk_of_the_camera_swaps_nobody():
    camera = np.zeros((100, 2))
    camera[50:, 0] = 100
    twins = [track(1, np.add(PERSON, [x, 0, x, 0])) for x in (0, 100, 200)]
    twins = [replace(twin, boxes=boxes.shift(twin.boxes, camera)) for twin in twins]
    found = sorted(tracked(replace(timeline(), camera=camera), *twins), key=lambda t: t.boxes[0, 0])
    assert all(follows(*pair) for pair in zip(found, twins, strict=True))


def test_a_flickering_class_is_one_track_with_split_votes():
    (found,) = tracked(timeline(), track(1, PERSON), label=lambda f: "cat" if f % 4 == 0 else "dog")
    assert found.votes["dog"] > found.votes["cat"] > 0


def test_one_object_under_two_labels_is_one_track_and_a_rider_is_two():
    assert (
        len(tracked(timeline(), track(1, PERSON, label="dog"), track(1, PERSON, label="cat"))) == 1
    )
    assert (
        len(tracked(timeline(), track(1, PERSON), track(2, [40, 130, 100, 210], label="bicycle")))
        == 2
    )


@pytest.mark.parametrize(("score", "heights"), [(0.95, [100]), (0.999, [40, 100])])
def test_a_box_inside_another_of_its_kind_is_a_part_only_if_less_sure(score, heights):
    whole, inner = track(1, PERSON, 8), track(2, [60, 150, 80, 190])
    found = tracked(timeline(), whole, inner, score=lambda a, _: 0.999 if a is whole else score)
    assert sorted(boxes.size(t.boxes)[:, 1].mean().round(-1) for t in found) == heights


def test_a_single_sighting_is_dropped_unless_that_is_the_whole_video():
    assert tracked(timeline(), track(1, PERSON, 0, 2)) == []
    assert len(tracked(timeline(frames=1), track(1, PERSON, 0, 1))) == 1


def test_appearance_tells_a_red_top_from_red_trousers():
    picture = np.zeros((100, 150, 3), np.uint8)
    picture[:50, :100, 0] = picture[50:, 100:, 0] = 200
    first, twin, other = describe(
        picture, np.array([[x, 0, x + 40, 100] for x in (5, 55, 105)], float)
    )
    assert first @ twin > 0.99
    assert first @ other < 0.5


def test_shots_of_one_frame_are_tracked():
    actors = track(1, PERSON), track(2, [400, 100, 440, 200])
    spans = [(one.start, one.end) for one in tracked(timeline(cuts=[1, 99]), *actors)]
    assert spans == [(0, 1)] * 2 + [(1, 99)] * 2 + [(99, 100)] * 2


def test_who_comes_in_is_not_who_went_out():
    leaves = track(1, [520, 100, 560, 200], 0, 28, step=(3, 0))
    enters = track(1, [600, 100, 640, 200], 75, 100, step=(-3, 0))
    assert len(tracked(timeline(), leaves, enters)) == 2
