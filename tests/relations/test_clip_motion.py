import numpy as np
import pytest

from vidrel import config
from vidrel.core.regions import Features
from vidrel.core.tracks import Labels, TrackSet
from vidrel.relations.clip_motion import ClipMotion, parse, progressive
from vidrel.relations.regions import find_regions
from vidrel.relations.scene import Scene

from support import timeline, track

LEFT, RIGHT = [100, 200, 160, 300], [230, 200, 290, 300]


@pytest.fixture
def holds(real_clip):
    """The predicates that hold from the first actor to the second, whose crops show `picture`."""

    def holds(actors, predicates, picture="a photo", fps=25, pan=(0, 0), names=None):
        video, tracks = timeline(fps, fps, pan=pan), TrackSet.of(actors)
        regions = find_regions(tracks, video, config.Regions())
        features = Features(real_clip.texts([picture] * len(regions.frames)))
        labels = Labels(names or [next(iter(actor.votes)) for actor in actors], np.ones(2))
        scene = Scene(video, tracks, labels, regions, features)
        scores = ClipMotion(real_clip.texts).score(scene, predicates)[0]
        return [name for name, score in zip(predicates, scores, strict=True) if score > 0.3]

    return holds


@pytest.mark.parametrize("fps", [10, 60])
@pytest.mark.parametrize(
    ("speeds", "expected"),
    [((70, 0), "move toward"), ((-70, 0), "moving_away_from"), ((90, 90), "follow")],
)
def test_motion_tells_direction_at_any_frame_rate(holds, fps, speeds, expected):
    actors = [
        track(number, box, end=fps, step=(speed / fps, 0))
        for number, (box, speed) in enumerate(zip((LEFT, RIGHT), speeds, strict=True))
    ]
    assert holds(actors, ["move toward", "moving_away_from", "follow"], fps=fps) == [expected]


def test_a_panning_camera_moves_nobody(holds):
    actors = [track(n, box, end=25, step=(90 / 25, 0)) for n, box in enumerate((LEFT, RIGHT))]
    assert holds(actors, ["follow", "left of", "right of"], pan=(90, 0)) == ["left of"]


def test_riding_needs_the_boxes_the_pixels_and_a_rider(holds):
    rider, horse = track(1, [140, 120, 190, 250]), track(2, [80, 180, 280, 330], label="horse")
    actors = [track(a.id, a.boxes[0], end=25, label=next(iter(a.votes))) for a in (rider, horse)]
    riding = "a photo of a person riding a horse"
    assert holds(actors, ["ride"], riding) == ["ride"]
    assert holds(actors, ["ride"], riding, names=["cyclist", "pony"]) == ["ride"]
    assert holds(actors[::-1], ["ride"], riding) == []
    assert holds(actors, ["ride"], "a photo of a person and a horse") == []
    assert holds([track(1, [300, 200, 350, 330], end=25), actors[1]], ["ride"], riding) == []


def test_a_predicate_in_any_words_is_left_to_clip(holds):
    actors = [track(1, LEFT, end=25), track(2, RIGHT, end=25, label="horse")]
    picture = "a photo of a person painting a horse"
    assert holds(actors, ["paint", "washing"], picture) == ["paint"]


def test_predicates_are_read_as_language():
    assert parse("Walk_Past") == ({"moving", "past"}, True)
    assert parse("in front of") == ({"front"}, False)
    assert parse("in") == ({"inside"}, False)
    assert parse("on top of") == ({"on"}, False)
    assert parse("far from") == ({"far"}, False)
    phrases = ["sit on", "ride", "lie_on", "shaking hands with", "next to", "swing"]
    assert list(map(progressive, phrases)) == [
        "sitting on", "riding", "lying on", "shaking hands with", "next to", "swinging"
    ]  # fmt: skip
