"""The names that a network was trained on, and how any other name is put in their terms.

Only likenesses between names pass through CLIP's text tower, so the weights fit any CLIP.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from vidrel.core.arrays import Floats, unit
from vidrel.core.names import TextEncoder, centred_likeness, name_vectors, spoken
from vidrel.core.wording import (
    AT_REST,
    COMPARISONS,
    PARTICLES,
    PLACES,
    Phrase,
    known_form,
    parse,
)

# By its name alone a cup is as like a person as like a ball, so neighbours of one kind come first.
KINDS = {
    "person": "person man woman child athlete worker rider",
    "animal": "animal mammal bird reptile fish dog horse cow",
    "vehicle": "vehicle car boat aircraft bicycle train",
    "thing": "object furniture container bag tool food toy appliance plant sign ball device fruit"
    " vegetable snack plush",
}
KIND_WEIGHT = 0.3
STRANGENESS = 0.5  # how far a new name is taken for a hidden one, not for its neighbours
SHARPNESS = 12.0  # turns a likeness into a logit
VERB_TEMPLATES = ("to {}", "they {} it", "to {} something")


@dataclass(frozen=True)
class Recipes:
    """For each predicate, the weight of each factor: manners times places, plus acts."""

    manners: Floats  # [predicates, 1 + manners]; the first is none
    places: Floats
    acts: Floats
    is_bare: Floats  # [predicates] a place with no verb
    needs_contact: Floats
    is_swapped: Floats


class Lexicon:
    def __init__(
        self, objects: Sequence[str], predicates: Sequence[str], encode: TextEncoder
    ) -> None:
        self.objects, self._encode = list(map(spoken, objects)), encode
        phrases = list(map(parse, predicates))
        self.manners = sorted({v for v, place in phrases if v and place not in ("", *PARTICLES)})
        self.acts = sorted({_whole(phrase) for phrase in phrases if not self._is_placed(phrase)})

    def likeness(self, names: Sequence[str]) -> Floats:
        """[names, 1 + objects], each row summing to one. The first column is a hidden name's."""
        known = ["", *self.objects]
        weights = np.equal.outer(np.array(list(map(spoken, names)), str), known).astype(float)
        if len(new := np.flatnonzero(weights.sum(axis=1) == 0)):
            others = [names[row] for row in new.tolist()]
            near = centred_likeness(
                *(name_vectors(n, self._encode) for n in (others, self.objects))
            )
            near += KIND_WEIGHT * self.kinds(others) @ self.kinds(self.objects).T
            weights[new, 0] = STRANGENESS
            weights[new, 1:] = (1 - STRANGENESS) * softmax(SHARPNESS * near, axis=1)
        return weights

    def kinds(self, names: Sequence[str]) -> Floats:
        """[names, KINDS] probabilities."""
        examples = [words.split() for words in KINDS.values()]
        every = [word for words in examples for word in words]
        near = centred_likeness(
            name_vectors(names, self._encode), name_vectors(every, self._encode)
        )
        parts = np.split(near, np.cumsum(list(map(len, examples)))[:-1], axis=1)
        best = [np.sort(part, axis=1)[:, -2:].mean(axis=1) for part in parts]
        return softmax(2 * SHARPNESS * np.stack(best, axis=1), axis=1)

    def is_act(self, predicate: str) -> bool:
        phrase = parse(predicate)
        return not self._is_placed(phrase) and phrase.verb not in COMPARISONS

    def knows(self, act: str) -> bool:
        return bool(self._known_act(parse(act)))

    def recipes(self, predicates: Sequence[str], literal: bool) -> Recipes:
        """A dataset's predicates are `literal`: its `left` and `move left` are what labellers
        choose when no other verb fits. In plain English they take in `walk left` too."""
        widths = 1 + len(self.manners), len(PLACES), len(self.acts)
        manners, places, acts = (np.zeros((len(predicates), width)) for width in widths)
        bare, contact, swapped = np.zeros((3, len(predicates)))
        for row, phrase in enumerate(map(parse, predicates)):
            if self._is_placed(phrase):
                manners[row] = self._manners(phrase.verb, literal)
                places[row, PLACES.index(phrase.side)] = 1
                bare[row], contact[row] = literal and not phrase.verb, phrase.place == "on"
            elif act := self._known_act(phrase):
                acts[row, self.acts.index(act)] = 1
                swapped[row] = act != phrase.verb and COMPARISONS.get(phrase.verb, ("", False))[1]
            elif verbs := [act for act in self.acts if act not in COMPARISONS]:
                # A new act gets a share of its neighbours' probability: all of it, if a synonym.
                near = self._verb_likeness(_whole(phrase), verbs)
                share = softmax(SHARPNESS * near) * np.maximum(near, 0) ** 2
                acts[row, list(map(self.acts.index, verbs))] = share
        return Recipes(manners, places, acts, bare, contact, swapped)

    def _is_placed(self, phrase: Phrase) -> bool:
        if phrase.verb and phrase.place in PARTICLES:
            return bool(known_form(phrase.verb, self.manners))
        return bool(phrase.place)

    def _known_act(self, phrase: Phrase) -> str | None:
        compared = COMPARISONS.get(phrase.verb, ("", False))[0]
        forms = (known_form(words, self.acts) for words in (_whole(phrase), phrase.verb, compared))
        return next(filter(None, forms), None)

    def _manners(self, verb: str, literal: bool) -> Floats:
        if not literal and not verb:
            return np.ones(1 + len(self.manners))
        if not literal and known_form(verb, ["move"]):
            return np.array([1, *(name not in AT_REST for name in self.manners)], float)
        if not verb or not self.manners:
            return np.eye(1 + len(self.manners))[0]
        if known := known_form(verb, self.manners):
            return np.eye(1 + len(self.manners))[1 + self.manners.index(known)]
        near = self._verb_likeness(verb, self.manners)
        return np.r_[0, softmax(SHARPNESS * near) * np.maximum(near, 0)]

    def _verb_likeness(self, verb: str, others: Sequence[str]) -> Floats:
        verbs = [verb, *self.manners, *self.acts]
        vectors = unit(
            np.sum([self._encode(list(map(t.format, verbs))) for t in VERB_TEMPLATES], 0)
        )
        return centred_likeness(vectors[:1], vectors[1:])[0, [verbs[1:].index(v) for v in others]]


def _whole(phrase: Phrase) -> str:
    return " ".join(phrase).strip()
