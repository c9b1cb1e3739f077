"""Made-up tracks whose crops look like given texts, with the real CLIP text tower."""

from dataclasses import replace

import numpy as np
import pytest

from vidrel.core.tubes import Query
from vidrel.grounding.zero_shot.cues import Cues
from vidrel.grounding.zero_shot.grounder import ZeroShot
from vidrel.grounding.zero_shot.sentence import read_sentence

from support import scene_of, timeline, track


@pytest.mark.parametrize(
    ("sentence", "target", "link", "other", "other_acts"),
    [
        ("The man in the red shirt who sits down.", "man in the red shirt", "", None, False),
        (
            "there is a black and white dog next to a car",
            "black and white dog",
            "next to",
            "car",
            False,
        ),
        ("Who holds the yellow guitar?", "person", "holds", "yellow guitar", False),
        (
            "what does the child in blue lean on in the room?",
            "thing",
            "lean on",
            "child in blue",
            True,
        ),
        ("a ball is chased by the dog", "ball", "chased", "dog", True),
        ("where is the woman with a red watch", "woman with a red watch", "", None, False),
        ("the jet just below the highest one", "jet", "below", "highest jet", False),
        ("Who is the man in the red shirt?", "man in the red shirt", "", None, False),
        ("who is the person riding a horse?", "person", "riding", "horse", False),
        ("who is the woman sitting down", "woman", "", None, False),
        ("who is the tallest?", "tallest person", "", None, False),
        ("who is the one on the left?", "person", "", None, False),
        ("who is the nearest to the dog?", "person", "nearest to", "dog", False),
        ("what is the red thing on the left?", "red thing", "", None, False),
        ("what is the dog chasing?", "thing", "chasing", "dog", True),
        ("what is this next to?", "thing", "", None, False),
        ("the man who isn't holding a cup", "man", "", None, False),
        ("?", "thing", "", None, False),
    ],
)
def test_sentences_are_read(sentence, target, link, other, other_acts):
    reading = read_sentence(sentence)
    assert (reading.target.text, reading.link, reading.other_acts) == (target, link, other_acts)
    assert (reading.other and reading.other.text) == other


@pytest.mark.parametrize(
    ("sentence", "motions", "places"),
    [
        ("a woman crossing from right to left", ["leftwards", "moving"], []),
        ("the man standing on the left", ["still"], ["left"]),
        ("the man to the left of the dog", [], []),
        ("who is the closest to the camera?", [], ["large"]),
        ("the golden goat by a stop sign on the crosswalk", [], []),
        ("the waiter who is not moving", ["still"], []),
        ("the dog closest to the camera", [], ["large"]),
        ("an adult is beneath another adult in the swimming pool", [], []),
    ],
)
def test_cues_are_the_target_s_own(sentence, motions, places):
    cues = Cues.of(read_sentence(sentence).own_words)
    assert (cues.motions, cues.places) == (motions, places)


@pytest.fixture(scope="module")
def ask(shipped, real_clip):
    late = track(3, [520, 200, 580, 340], end=200)
    walked = np.clip(late.frames - 100, 0, 50)[:, None] * [-3, 0, -3, 0]
    actors = [
        track(1, [20, 200, 80, 340], end=200),
        track(2, [150, 200, 210, 340], end=200),
        replace(late, boxes=late.boxes + walked),
        track(4, [215, 280, 310, 342], 50, 150, label="dog"),
    ]
    pictures = ["man in a red shirt", "woman in a blue coat", "man in a green shirt", "brown dog"]
    scene = scene_of(actors, timeline(200), real_clip.texts, pictures)
    grounder = ZeroShot(shipped, real_clip.texts)
    return lambda sentence, segment=None: grounder.answer(
        scene, [Query("", "", sentence, segment)]
    )[""]


@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("the man in red", 1),
        ("a woman", 2),
        ("the man in the green shirt", 3),
        ("a puppy", 4),
        ("the leftmost person", 1),
        ("the second person from the left", 2),
        ("the person who walks to the left", 3),
        ("who is next to the dog?", 2),
        ("what is the woman in blue next to?", 4),
    ],
)
def test_the_track_that_fits_is_chosen(ask, sentence, meant):
    assert ask(sentence).track == meant


def test_the_span_is_when_the_sentence_holds(ask):
    assert ask("the man in the green shirt").span == (0, 200)
    assert ask("the man in the green shirt", (30, 90)).span == (30, 90)
    assert ask("the person who walks to the left").span == pytest.approx((100, 150), abs=20)
    assert ask("the woman next to the dog").span == pytest.approx((50, 150), abs=20)


def test_the_score_is_low_when_nothing_fits(ask):
    assert ask("the man in red").score > 0.7
    assert ask("?").score == 0
    assert ask("a giraffe").score < 0.02
    assert ask("the man in red who rides a bicycle").score < 0.35
