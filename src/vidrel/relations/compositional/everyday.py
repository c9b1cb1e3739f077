"""The model on a user's own videos: predicates in plain English, and CLIP's word on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from vidrel.core import boxes
from vidrel.core.arrays import Floats, groups
from vidrel.core.names import CLIP_SCALE, TextEncoder, spoken, with_article
from vidrel.core.wording import progressive
from vidrel.relations.compositional.lexicon import KINDS, Lexicon
from vidrel.relations.compositional.network import Compositional
from vidrel.relations.learned import LearnedModel
from vidrel.relations.scene import RelationModel, Scene

NEW_ACT_CHANCE = 0.03  # that a being does it to something within reach, before CLIP has looked
NEW_ACT_TRUST, KNOWN_ACT_TRUST = 1.0, 0.3  # logits for each of CLIP's
REACH = 0.3  # in box scales


@dataclass(frozen=True)
class Everyday:
    boxes_model: RelationModel
    lexicon: Lexicon
    encode: TextEncoder

    def score(self, scene: Scene, predicates: Sequence[str]) -> Floats:
        # A user's name can mislead, as CLIP takes a "cyclist" for a bicycle: where the model has
        # not learned it, the detector's class is the safer one.
        names = [
            label if spoken(label) in self.lexicon.objects else track.likeliest_class or label
            for track, label in zip(scene.tracks, scene.labels.names, strict=True)
        ]
        scene = replace(scene, labels=replace(scene.labels, names=names))
        scores = self.boxes_model.score(scene, predicates)
        acts = np.flatnonzero([self.lexicon.is_act(name) for name in predicates])
        if len(scores) and len(acts):
            asked = [predicates[column] for column in acts.tolist()]
            is_new = ~np.array(list(map(self.lexicon.knows, asked)))
            prior = np.maximum(scores[:, acts], NEW_ACT_CHANCE * is_new)
            trust = np.where(is_new, NEW_ACT_TRUST, KNOWN_ACT_TRUST)
            seen = expit(logit(prior) + trust * clip_evidence(scene, asked, self.encode))
            scores[:, acts] = seen * np.where(is_new, self._could_act(scene)[:, None], 1)
        return scores

    def _could_act(self, scene: Scene) -> Floats:
        """Whether the subject is a being, and has the object within reach."""
        is_being = self.lexicon.kinds(scene.labels.names) @ np.isin(
            list(KINDS), ("person", "animal")
        )
        subject, target = scene.regions.boxes[scene.regions.pair_regions[:, :2].T]
        gap = boxes.gap(subject, target) / boxes.scale(subject)
        return is_being[scene.regions.pair_tracks[:, 0]] * np.exp(-((gap / REACH) ** 2))


def for_everyday(model: LearnedModel, encode: TextEncoder) -> RelationModel:
    """Another kind of model stays as it is."""
    if not isinstance(model.network, Compositional):
        return model
    model.network.literal = False
    return Everyday(model, model.network.lexicon, encode)


def clip_evidence(scene: Scene, predicates: Sequence[str], encode: TextEncoder) -> Floats:
    """By how many logits each predicate describes a pair's crop better than "and" or "near"."""
    names, track_codes = np.unique(scene.labels.names, return_inverse=True)
    codes = track_codes[scene.regions.pair_tracks]
    links = ["and", "near", *map(progressive, predicates)]
    evidence = np.zeros((len(codes), len(predicates)))
    for rows in groups(codes):
        subject, target = map(with_article, names[codes[rows[0]]])
        texts = encode([f"a photo of {subject} {link} {target}" for link in links])
        unions = scene.pixels[scene.regions.pair_regions[rows, 2]]
        logits = CLIP_SCALE * unions.astype(np.float32) @ texts.T
        evidence[rows] = logits[:, 2:] - logits[:, :2].mean(axis=1, keepdims=True)
    return evidence
