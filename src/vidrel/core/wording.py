"""English predicates: their verbs, and the closed class of words that name a place."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from vidrel.core.names import spoken

# Each place, and the ways to say it at the end of a predicate.
_WORDINGS = {
    "left": "left, left of, to the left of, on the left of",
    "right": "right, right of, to the right of, on the right of",
    "front": "front, in front, in front of, ahead of",
    "behind": "behind",
    "above": "above, over",
    "beneath": "beneath, below, under, underneath",
    "toward": "toward, towards, up to",
    "away": "away, away from",
    "next to": "next to, beside, alongside, near, close to, by",
    "with": "with, together with",
    "past": "past",
    "inside": "inside, inside of, in, within",
    "on": "on, on top of, atop, upon",
}
_PLACE_VERBS = {
    "approach": "toward",
    "leave": "away",
    "pass": "past",
    "pass by": "past",
    "overtake": "past",
}
# These end like a place, but are not said of one.
_PHRASAL_VERBS = ("knock over", "hand over", "turn over", "put on")
_STATES = ("between", "far", "around", "among", "opposite", "across", "outside", "in", "at")
PLACES = [place for place in _WORDINGS if place != "on"]  # which is above, and touching
# These follow any verb, as in `fight with` and `lean on`, so they alone make none a manner.
PARTICLES = ("with", "on")
AT_REST = ("stand", "sit", "lie", "stop")

# What a place becomes in a mirror, when played backwards, and seen from the object.
MIRRORED = {"left": "right", "right": "left"}
REVERSED = {"toward": "away", "away": "toward"}
CONVERSE = MIRRORED | {"front": "behind", "behind": "front", "above": "beneath", "beneath": "above"}
MUTUAL = ("next to", "with")
OPPOSITE = CONVERSE | REVERSED
PASSING = ("toward", "away", "past")  # these cannot last
# No place of one group is said together with a place of the other.
EXCLUSIVE = (
    (("left", "right", "front", "behind"), ("above", "beneath", "inside")),
    (MUTUAL, ("above", "beneath")),
    (("with",), PASSING),
)

# For each comparison, the word that it is scored as, and whether the two change roles.
COMPARISONS = {
    "larger": ("larger", False),
    "bigger": ("larger", False),
    "smaller": ("larger", True),
    "taller": ("taller", False),
    "shorter": ("taller", True),
    "faster": ("faster", False),
    "slower": ("faster", True),
}


class Phrase(NamedTuple):
    verb: str  # all that comes before the place; either may be empty
    place: str

    @property
    def side(self) -> str:
        return "above" if self.place == "on" else self.place


@lru_cache(maxsize=1024)  # asked again for every row of a table
def parse(predicate: str) -> Phrase:
    words = re.sub(r"^(is|are) | than$", "", spoken(predicate))
    if verb := known_form(words, _PLACE_VERBS):
        return Phrase("", _PLACE_VERBS[verb])
    if known_form(words, _PHRASAL_VERBS):
        return Phrase(words, "")
    readings = [
        Phrase(words.removesuffix(ending).strip(), place)
        for place, endings in _WORDINGS.items()
        for ending in endings.split(", ")
        if f" {words}".endswith(f" {ending}")
    ]
    return min(readings, key=lambda phrase: len(phrase.verb), default=Phrase(words, ""))


def known_form(verb: str, known: Collection[str]) -> str | None:
    """The known verb that this is a form of, as `riding` and `rides` are of `ride`."""
    form = _form(verb)
    return next((name for name in known if _form(name) == form), None)


def place_order(changes: Mapping[str, str]) -> list[int]:
    """For each place, the index of what it becomes."""
    return [PLACES.index(changes.get(place, place)) for place in PLACES]


def is_event(predicate: str) -> bool:
    """Whether it tells what happens, as `ride` does, and not what is merely so, as `larger`."""
    verb, place = parse(predicate)
    if place in PASSING or (verb and place == "on"):
        return True
    is_state = verb in COMPARISONS or verb.partition(" ")[0] in _STATES
    return bool(verb) and not is_state and not known_form(verb, AT_REST)


def progressive(predicate: str) -> str:
    """`sit on` as a caption would say it: `sitting on`."""
    verb = parse(predicate).verb
    words = spoken(predicate).removeprefix("is ")
    return _form(words) if verb and verb not in COMPARISONS else words


def _form(verb: str) -> str:
    first, *rest = verb.split(" ")
    return " ".join([_gerund(_plain(first)), *rest])


def _plain(verb: str) -> str:
    """Without the ending of the third person."""
    for ending, plain in ((r"(?<=\w\w)ies$", "y"), (r"(?<=sh|ch|ss)es$", ""), (r"(?<!s)s$", "")):
        if re.search(ending, verb):
            return re.sub(ending, plain, verb)
    return verb


def _gerund(verb: str) -> str:
    if re.search(r"[aeiouy].*ing$", verb):
        return verb
    if re.fullmatch(r"[^aeiou]+[aeiou][^aeiouwxy]", verb):
        return f"{verb}{verb[-1]}ing"
    return re.sub(r"(?<=[^e])e$", "", re.sub(r"ie$", "y", verb)) + "ing"
