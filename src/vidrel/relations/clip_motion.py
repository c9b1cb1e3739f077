"""A relation model with no training: the boxes must allow a predicate, and CLIP must see it."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from vidrel.core.arrays import Floats, groups
from vidrel.core.names import CLIP_SCALE, TextEncoder, spoken, with_article
from vidrel.relations.motion import motion_cues
from vidrel.relations.scene import Scene

# The cue that a word asks of the boxes. Position words need no more; other words need CLIP too.
POSITION_WORDS = {
    "toward": "toward towards approach",
    "away": "away leave",
    "past": "past pass",
    "follow": "follow",
    "beside": "next beside",
    "near": "near",
    "far": "far",
    "on": "on atop",
    "inside": "inside within",
    "front": "front",
    "behind": "behind",
    "above": "above over",
    "beneath": "beneath below under",
    "left": "left",
    "right": "right",
    "larger": "larger bigger taller",
    "smaller": "smaller shorter",
    "moving": "move",
    "still": "stop",
}
ACTION_WORDS = {
    "on": "ride",
    "hold": "hold carry lift wear",
    "push": "push",
    "inside": "drive",
    "follow": "chase",
    "fast": "chase run",
    "moving": "walk fly swim creep jump",
    "still": "stand sit lie",
    "touch": "touch hug kiss bite hit kick grab pat pet feed fight shake",
}
FILLERS = {"to", "of", "from", "in", "than", "the", "a"}
GAITS = {"move", "walk", "run", "fly", "swim"}

AGENTS = ["a person", "a man", "a woman", "a child", "an animal", "a dog", "a horse", "a bird"]
THINGS = ["an object", "a vehicle", "a car", "a bicycle", "furniture", "a bag", "a container"]
POSITION_WEIGHT = 0.6  # what merely is so ranks below what happens
VAGUE_CUES = {"near", "touch", "moving", "still"}  # true of most pairs
VAGUE_DOUBT = 2.0  # logits more that CLIP must give when the boxes say no more than that
SAMPLES = 5


class ClipMotion:
    def __init__(self, encode_texts: TextEncoder) -> None:
        self._encode = encode_texts

    def score(self, scene: Scene, predicates: Sequence[str]) -> Floats:
        pairs = scene.regions.pair_tracks
        scores = np.zeros((len(pairs), len(predicates)))
        if len(pairs) == 0:
            return scores
        cues = motion_cues(*scene.pair_paths(SAMPLES))
        # A user's name can mislead: CLIP takes a "cyclist" for a bicycle, and a "show jumper" is
        # riding already. So the detector's classes get their say too.
        classes = [
            max(track.votes, key=track.votes.__getitem__, default=label)
            for track, label in zip(scene.tracks, scene.labels.names, strict=True)
        ]
        namings = {tuple(scene.labels.names), tuple(classes)}
        agency = np.max([self._agency(names) for names in namings], axis=0)[pairs]
        seen = np.max([self._seen(scene, names, predicates) for names in namings], axis=0)
        for column, predicate in enumerate(predicates):
            asked, is_action = parse(predicate)
            scores[:, column] = np.prod([cues[cue] for cue in asked], axis=0)
            if not is_action:
                scores[:, column] *= POSITION_WEIGHT
                continue
            doubt = 0 if asked - VAGUE_CUES else VAGUE_DOUBT
            scores[:, column] *= agency[:, 0] * expit(seen[:, column] - doubt)
            if "hold" in asked:
                scores[:, column] *= 1 - 0.7 * agency[:, 1]
        return scores

    def _agency(self, names: Sequence[str]) -> Floats:
        """Whether a thing of this name can act: a bicycle rides nobody."""
        vectors = self._encode([f"a photo of {with_article(name)}" for name in names])
        agent, thing = (
            (vectors @ self._encode([f"a photo of {kind}" for kind in kinds]).T).max(axis=1)
            for kinds in (AGENTS, THINGS)
        )
        return expit(CLIP_SCALE * (agent - thing))

    def _seen(self, scene: Scene, labels: Sequence[str], predicates: Sequence[str]) -> Floats:
        """By how many logits each predicate describes the pair's crop better than "and"."""
        names, track_codes = np.unique(labels, return_inverse=True)
        codes = track_codes[scene.regions.pair_tracks]
        seen = np.zeros((len(codes), len(predicates)))
        for rows in groups(codes):
            subject, target = map(with_article, names[codes[rows[0]]])
            links = ["and", "near", *map(progressive, predicates)]
            texts = self._encode([f"a photo of {subject} {link} {target}" for link in links])
            unions = scene.features.vectors[scene.regions.pair_regions[rows, 2]]
            logits = CLIP_SCALE * unions.astype(np.float32) @ texts.T
            seen[rows] = logits[:, 2:] - logits[:, :2].mean(axis=1, keepdims=True)
        return seen


def parse(predicate: str) -> tuple[set[str], bool]:
    """The cues that a predicate asks for, and whether pixels are needed to tell it."""
    phrase = re.sub(r"\bin$", "inside", spoken(predicate).replace("on top", "on"))
    words = set(phrase.split()) - FILLERS
    asked, placed = set(), set()
    for table in (POSITION_WORDS, ACTION_WORDS):
        for cue, verbs in table.items():
            if found := words & {form for verb in verbs.split() for form in _forms(verb)}:
                asked.add(cue)
                placed |= found if table is POSITION_WORDS else set()
    if "with" in words and words & {form for gait in GAITS for form in _forms(gait)}:
        asked.add("with")
        placed.add("with")
    if asked <= {"moving", "still", "fast"}:  # nothing yet ties the subject to this object
        asked.add("near")
    return asked, bool(words - placed)


def progressive(predicate: str) -> str:
    """`sit on` as a caption would say it: `sitting on`."""
    first, *rest = spoken(predicate).split()
    is_verb = first not in {*FILLERS, "with", "at", "by"} and parse(first)[1]
    return " ".join([_gerund(first) if is_verb or first == "move" else first, *rest])


def _forms(verb: str) -> set[str]:
    return {verb, f"{verb}s", f"{verb}es", _gerund(verb)}


def _gerund(verb: str) -> str:
    if re.search(r"[aeiouy].*ing$", verb):
        return verb
    if re.fullmatch(r"[^aeiou]+[aeiou][^aeiouwxy]", verb):
        return f"{verb}{verb[-1]}ing"
    return re.sub(r"(?<=[^e])e$", "", re.sub(r"ie$", "y", verb)) + "ing"
