"""Eqs. 1-4, on a batch of videos with all their tubes: the wrong ones are the negatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vidrel.grounding.mmn.network import Mmn

IOU_RANGE = (0.3, 0.9)  # stretched to the targets 0 and 1
NEGATIVE_BELOW = 0.5  # a moment with a lower IoU does not match the sentence
TEMPERATURE, MARGIN = 0.1, 0.4
MATCHING_WEIGHT = 0.1  # λ
TIE = 1e-6


@dataclass(frozen=True)
class Example:
    """One video. Twice in a batch, it would be its own negative."""

    tubes: Tensor  # [tubes, parts, features]; at least one
    sentences: Sequence[str]
    ious: Tensor  # [sentences, tubes, clips, clips], from `moment_ious`


def losses(
    network: Mmn, examples: Sequence[Example], matching_weight: float = MATCHING_WEIGHT
) -> dict[str, Tensor]:
    """Weighted: their sum is eq. 1."""
    sentences = [sentence for example in examples for sentence in example.sentences]
    maps = network(torch.cat([example.tubes for example in examples]), sentences)
    logits, cosines = (_moments(each).flatten(1) for each in maps)
    # From here on, all is [sentences, the moments of the whole batch].
    blocks = [_moments(example.ious).flatten(1).to(logits) for example in examples]
    ious = torch.block_diag(*blocks)
    same_video = torch.block_diag(*map(torch.ones_like, blocks)).bool()
    low, high = IOU_RANGE
    targets = ((ious - low) / (high - low)).clamp(0, 1)

    best_iou, best = ious.max(dim=1)
    positive = cosines.gather(1, best[:, None]) - MARGIN
    per_tube = network.shape.clips * (network.shape.clips + 1) // 2
    tube = torch.arange(ious.shape[1], device=ious.device) // per_tube
    rivals = {
        "video": _rival_sentences(cosines, ious, best),
        "sentence": _rival_moments(cosines, ious, tube == tube[best, None]),
    }
    found = best_iou > 0  # where tracking missed the person, no moment is a positive
    parts = {"iou": binary_cross_entropy_with_logits(logits[same_video], targets[same_video])}
    for name, others in rivals.items():
        contest = torch.cat([positive, others], dim=1) / TEMPERATURE
        surprise = -contest.log_softmax(dim=1)[found, 0]
        parts[name] = matching_weight * surprise.sum() / found.sum().clamp(min=1)
    return parts


def _moments(maps: Tensor) -> Tensor:
    first, last = torch.triu_indices(maps.shape[-2], maps.shape[-1], device=maps.device)
    return maps[..., first, last]


def _rival_sentences(cosines: Tensor, ious: Tensor, best: Tensor) -> Tensor:
    """For each sentence's best moment, the other sentences, unless they describe it too."""
    itself = torch.eye(len(best), dtype=torch.bool, device=best.device)
    return cosines.T[best].masked_fill(itself | (ious.T[best] >= NEGATIVE_BELOW), -torch.inf)


def _rival_moments(cosines: Tensor, ious: Tensor, right_tube: Tensor) -> Tensor:
    """For each sentence, the moments of all other tubes, and the poor ones of the right tube.

    As in the authors' code, the good ones stay in as cosines of zero, and the best as itself.
    """
    best = right_tube & (ious >= ious.amax(dim=1, keepdim=True) - TIE)
    rivals = cosines.masked_fill(right_tube & (ious >= NEGATIVE_BELOW), 0)
    return torch.where(best, cosines - MARGIN, rivals)
