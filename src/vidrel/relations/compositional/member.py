"""One of the small networks whose answers are averaged."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu

from vidrel import config
from vidrel.core.wording import CONVERSE, MUTUAL, PLACES, place_order
from vidrel.relations.compositional.geometry import OWN_WIDTH, PAIR_WIDTH
from vidrel.relations.compositional.lexicon import Lexicon
from vidrel.relations.sequences import Batch

NAME_WIDTH = 32


class Member(nn.Module):
    """Gives the logits of manners, how far places depart from their definitions, and acts."""

    def __init__(self, lexicon: Lexicon, settings: config.Compositional, clip_width: int) -> None:
        super().__init__()
        width, half, self._dropout = settings.width, settings.width // 2, settings.dropout

        def block(inputs: int, outputs: int) -> nn.Module:
            middle = nn.LayerNorm(width), nn.GELU(), nn.Dropout(settings.dropout)
            return nn.Sequential(nn.Linear(inputs, width), *middle, nn.Linear(width, outputs))

        self.names = nn.Parameter(0.1 * torch.randn(1 + len(lexicon.objects), NAME_WIDTH))
        self.own, self.pair = (
            block(OWN_WIDTH + NAME_WIDTH, half),
            block(PAIR_WIDTH + 2 * half, width),
        )
        self.direct, self.message = nn.Linear(PAIR_WIDTH, width), nn.Linear(width, half)
        self.both_ways, self.norm = block(width + half, width), nn.LayerNorm(width)
        self.manners = block(width + half, 1 + len(lexicon.manners))
        self.words = nn.Linear(width, len(PLACES) + len(lexicon.acts))
        nn.init.zeros_(self.words.weight)
        self.words.bias.data = -3.0 * (torch.arange(self.words.out_features) >= len(PLACES))
        if settings.pixels:
            centred = nn.BatchNorm1d(3 * clip_width, affine=False), nn.Dropout(0.5)
            self.pixels = nn.Sequential(*centred, nn.Linear(3 * clip_width, width))

    def forward(
        self, own: Tensor, pair: Tensor, overlap: Tensor, batch: Batch
    ) -> tuple[Tensor, Tensor, Tensor]:
        own, pair = self._dropped(own), self._dropped(pair)
        subject = self.own(torch.cat([own, batch["likeness"] @ self.names], dim=-1))
        states = self.pair(torch.cat([pair, subject, subject.flip(1)], dim=-1)) + self.direct(pair)
        if "pixels" in batch:
            crops = batch["pixels"][:, :, :3].flatten(2).flatten(0, 1).float()
            states = states + self.pixels(crops).view_as(states)
        reply = gelu(self.message(states)).flip(1)
        states = self._dropped(self.norm(states + self.both_ways(torch.cat([states, reply], -1))))
        words = self.words(states)
        places, acts = words[..., : len(PLACES)], words[..., len(PLACES) :]
        # One's being above the other is the other's being beneath: both directions vote.
        has_converse = places.new_tensor([p in CONVERSE or p in MUTUAL for p in PLACES])
        places = places + has_converse * places.flip(1)[..., place_order(CONVERSE)]
        # A manner is the subject's own, unless it is on or under the object. Were it free to vary
        # with the place, it could hide every unlabelled pair in some unseen compound.
        return self.manners(torch.cat([states * overlap, subject], dim=-1)), places, acts

    def _dropped(self, values: Tensor) -> Tensor:
        return dropout(values, self._dropout, self.training)
