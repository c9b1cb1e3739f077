import pytest

from vidrel.core.wording import is_event, known_form, parse, progressive


@pytest.mark.parametrize(
    ("predicate", "verb", "place"),
    [
        ("Walk_Past", "walk", "past"),
        ("in front of", "", "front"),
        ("stand_next_to", "stand", "next to"),
        ("is to the left of", "", "left"),
        ("moving away from", "moving", "away"),
        ("sit on top of", "sit", "on"),
        ("approaches", "", "toward"),
        ("shaking hands with", "shaking hands", "with"),
        ("larger than", "larger", ""),
        ("hold_hand_of", "hold hand of", ""),
        ("passes by", "", "past"),
        ("knocking over", "knocking over", ""),
        ("join", "join", ""),
    ],
)
def test_a_predicate_is_a_verb_and_a_place(predicate, verb, place):
    assert parse(predicate) == (verb, place)


@pytest.mark.parametrize(
    ("form", "verb"),
    [("riding", "ride"), ("rides", "ride"), ("lying", "lie"), ("flies", "fly"),
     ("watches", "watch"), ("sitting", "sit"), ("falls off", "fall off"), ("rid", None)],
)  # fmt: skip
def test_verbs_are_known_in_any_form(form, verb):
    assert known_form(form, ["ride", "lie", "fly", "watch", "sit", "fall off"]) == verb


def test_captions_use_the_progressive():
    phrases = ["sit on", "rides", "lie_on", "shaking hands with", "next to", "swing"]
    assert list(map(progressive, phrases)) == [
        "sitting on", "riding", "lying on", "shaking hands with", "next to", "swinging"
    ]  # fmt: skip


def test_what_happens_is_told_from_what_is_so():
    assert all(map(is_event, ["ride", "chase", "move toward", "past", "walk with", "sit on"]))
    assert not any(map(is_event, ["larger", "next to", "left", "stand_behind", "far from"]))
