"""Predicates as products of a pair's manner, places and acts, and how those are learned."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy

from vidrel import config
from vidrel.core.wording import EXCLUSIVE, MIRRORED, PLACES, REVERSED, parse, place_order
from vidrel.encoders.clip import Clip
from vidrel.relations.compositional.geometry import Geometry
from vidrel.relations.compositional.inputs import window_pairs
from vidrel.relations.compositional.lexicon import Lexicon
from vidrel.relations.compositional.member import Member
from vidrel.relations.network import Network
from vidrel.relations.scene import Scene
from vidrel.relations.sequences import Batch, Sequences
from vidrel.runtime.device import Device

HIDDEN_NAMES = 0.05  # the share of names that are hidden in training
PLAYED_BACKWARDS = 0.25
# A place that fits its definition is labelled at most this often, and otherwise at least this.
MOST_BELIEF, LEAST_BELIEF = 0.4, 0.002
TRUST_IN_MEANINGS = 0.003  # holds a place to its definition where labels are silent
TRUST_IN_EXCLUSION = 0.5


class Factors(NamedTuple):
    manners: Tensor  # probabilities that sum to one
    places: Tensor
    acts: Tensor


class Compositional(Network):
    settings: config.Compositional

    def __init__(
        self,
        clip: Clip,
        settings: config.Compositional,
        objects: Sequence[str],
        predicates: Sequence[str],
    ) -> None:
        super().__init__()
        self.settings, self.reads_pixels = settings, settings.pixels
        self.lexicon = Lexicon(objects, predicates, clip.texts)
        self.literal = True
        self.members = nn.ModuleList(
            Member(self.lexicon, settings, clip.width) for _ in range(settings.members)
        )
        # How readily labellers leave out each manner's verb.
        self.unsaid = nn.Parameter(torch.full([len(self.lexicon.manners)], -0.5))
        self._recipes = lru_cache(maxsize=8)(self._make_recipes)

    def sequences(self, scene: Scene) -> Sequences:
        return window_pairs(scene, self.lexicon.likeness(scene.labels.names), self.reads_pixels)

    def batch_size(self, device: Device) -> int:
        return device.batch_size(on_cpu=1024, on_gpu=16384)

    def forward(self, batch: Batch, predicates: Sequence[str]) -> Tensor:
        """The mean of all members, each looking at the pair and at its mirror image."""
        geometry, no = _geometry(batch), torch.zeros_like(batch["real"][:, 0])
        with torch.autocast(no.device.type, enabled=False):
            views = [self._views(batch, geometry, mirror, no)[0] for mirror in (no, ~no)]
            factors = Factors(*(torch.cat(parts) for parts in zip(*views, strict=True)))
            return self._compose(factors, geometry, predicates).mean(dim=0)

    def losses(
        self, batch: Batch, objects: Sequence[str], predicates: Sequence[str]
    ) -> dict[str, Tensor]:
        geometry, likeness = _geometry(batch).disturbed(), batch["likeness"]
        hidden = torch.rand_like(likeness[..., :1]) < HIDDEN_NAMES
        nameless = torch.eye(1, likeness.shape[-1], device=likeness.device)
        batch = batch | {"likeness": torch.where(hidden, nameless, likeness)}
        draws = torch.rand(2, len(likeness), device=likeness.device)
        mirror, backwards = draws[0] < 0.5, draws[1] < PLAYED_BACKWARDS
        recipes = self._recipes(tuple(predicates), True)
        is_told = recipes["is_reversible"] | ~backwards[:, None, None]
        weights = batch["weights"] / batch["weights"].sum()
        # So small a network is faster in fp32, and products of probabilities need it.
        with torch.autocast(likeness.device.type, enabled=False):
            factors, departures = self._views(batch, geometry, mirror, backwards)
            scores = self._compose(factors, geometry, predicates).clamp(1e-7, 1 - 1e-6)
            targets = batch["targets"].float().expand_as(scores)
            errors = binary_cross_entropy(scores, targets, reduction="none").mean(dim=0)
            implied = _implied_errors(factors, batch["targets"] & is_told, recipes)
        return {
            "relation": ((errors * is_told).sum(dim=-1) * weights).sum(),
            "implied": TRUST_IN_EXCLUSION * (implied * weights).sum(),
            "meaning": TRUST_IN_MEANINGS * departures.square().sum(dim=-1).mean(),
        }

    def _views(
        self, batch: Batch, geometry: Geometry, mirror: Tensor, backwards: Tensor
    ) -> tuple[Factors, Tensor]:
        """Factors [members, pairs, 2, ...] in the words of the untouched pair, and how far the
        places depart from their definitions."""
        seen = geometry.mirrored(mirror).reversed(backwards)
        inputs = seen.own_features(), seen.pair_features(), seen.overlap(), batch
        outputs = (member(*inputs) for member in self.members)
        manners, departures, acts = map(torch.stack, zip(*outputs, strict=True))
        places = ((LEAST_BELIEF + MOST_BELIEF * seen.meanings()).logit() + departures).sigmoid()
        for which, words in ((mirror, MIRRORED), (backwards, REVERSED)):
            places = torch.where(which[:, None, None], places[..., place_order(words)], places)
        return Factors(manners.softmax(dim=-1), places, acts.sigmoid()), departures

    def _compose(self, factors: Factors, geometry: Geometry, predicates: Sequence[str]) -> Tensor:
        recipes = self._recipes(tuple(predicates), self.literal)
        unsaid = factors.manners[..., 1:] @ (10 * self.unsaid[:, None]).sigmoid()
        manners = factors.manners @ recipes["manners"].T + unsaid * recipes["is_bare"]
        contact = geometry.contact() ** recipes["needs_contact"]
        acts = factors.acts @ recipes["acts"].T
        acts = torch.where(recipes["is_swapped"] > 0, acts.flip(2), acts)
        return manners * (factors.places @ recipes["places"].T) * contact + acts

    def _make_recipes(self, predicates: tuple[str, ...], literal: bool) -> dict[str, Tensor]:
        recipes = asdict(self.lexicon.recipes(predicates, literal))
        tensors = {name: torch.tensor(values).to(self.unsaid) for name, values in recipes.items()}
        # Played backwards, a chase is no chase, and who is in front may be behind.
        keeps = [parse(name).place not in ("", "front", "behind") for name in predicates]
        return tensors | {"is_reversible": torch.tensor(keeps, device=self.unsaid.device)}


def _implied_errors(factors: Factors, targets: Tensor, recipes: dict[str, Tensor]) -> Tensor:
    """Whoever is labelled `walk behind` does not `walk above`, though no label ever says so."""
    excludes = torch.zeros(len(PLACES), len(PLACES), device=targets.device)
    for pair in (pair for groups in EXCLUSIVE for pair in product(*groups)):
        a, b = map(PLACES.index, pair)
        excludes[a, b] = excludes[b, a] = 1
    told = targets.float() @ recipes["places"]
    denied = (told @ excludes > 0) & (told == 0)
    unseen = factors.manners.detach() @ (recipes["manners"].T @ recipes["places"] == 0).float()
    errors = -(1 - factors.places.clamp(max=1 - 1e-6)).log()
    return (errors * unseen * denied).sum(dim=-1).mean(dim=0)


def _geometry(batch: Batch) -> Geometry:
    return Geometry(*(batch[field.name] for field in fields(Geometry)))
