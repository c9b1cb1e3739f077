"""Eqs. 5-9, each summed over the decoder's layers."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torchvision.ops import box_convert, clip_boxes_to_image, generalized_box_iou_loss

from vidrel.grounding.tubedetr.examples import Example
from vidrel.grounding.tubedetr.frames import box_scale
from vidrel.grounding.tubedetr.network import Output, TubeDetr
from vidrel.grounding.tubedetr.transformer import Features

WEIGHTS = {"box": 5.0, "giou": 2.0, "span": 10.0, "attention": 1.0}
SIGMA = 1.0  # of the target around the true start and end, in sampled frames
TINY = 1e-6


def losses(network: TubeDetr, examples: Sequence[Example], gaze: float = 0) -> dict[str, Tensor]:
    """Weighted: their sum is eq. 5. `gaze` is the weight of one more, which the paper lacks."""
    video = network.encode_frames([example.frames for example in examples])
    output = network(video, [example.sentence for example in examples])
    device = output.boxes.device
    ends = torch.tensor([[example.start, example.end - 1] for example in examples], device=device)
    steps = torch.arange(output.real.shape[1], device=device)
    during = (ends[:, :1] <= steps) & (steps <= ends[:, 1:])
    truth = torch.cat([example.boxes / box_scale(example.frames) for example in examples])
    truth = clip_boxes_to_image(truth.to(device, torch.float32), (1, 1))
    parts = _box_losses(output.boxes[:, during], truth) | {
        "span": _span_loss(output, steps[:, None] - ends[:, None]),
        "attention": _attention_loss(output, output.real & ~during),
    }
    weighted = {name: WEIGHTS[name] * loss for name, loss in parts.items()}
    if gaze:
        weighted["gaze"] = gaze * _gaze_loss(output.gaze[:, during], video, during, truth)
    return weighted


def _gaze_loss(gaze: Tensor, video: Features, during: Tensor, true_xyxy: Tensor) -> Tensor:
    """A frame's query should look at the true box.

    With no MDETR to start from, nothing else ties words to places, and training stalls.
    """
    clips = during.nonzero()[:, 0]
    centres, sizes = box_convert(true_xyxy, "xyxy", "cxcywh")[:, None].split(2, dim=-1)
    distances = ((video.centres[clips] - centres) / (sizes / 2 + TINY)).square().sum(dim=-1)
    target = (-distances).masked_fill(~video.inside[clips], -torch.inf).softmax(dim=-1)
    return -(target * (gaze[..., : target.shape[1]] + TINY).log()).sum() / len(target)


def _box_losses(cxcywh: Tensor, true_xyxy: Tensor) -> dict[str, Tensor]:
    """Eqs. 6 and 7."""
    xyxy = box_convert(cxcywh, "cxcywh", "xyxy")
    l1 = (cxcywh - box_convert(true_xyxy, "xyxy", "cxcywh")).abs()
    giou = generalized_box_iou_loss(xyxy, true_xyxy.expand_as(xyxy))
    return {"box": l1.sum() / len(true_xyxy), "giou": giou.sum() / len(true_xyxy)}


def _span_loss(output: Output, distances: Tensor) -> Tensor:
    """Eq. 8, divided by the number of frames, which its weight of 10 takes for granted."""
    target = normalize(torch.exp(-((distances / SIGMA) ** 2) / 2) + TINY, p=1, dim=1)
    chances = output.logits.masked_fill(~output.real[..., None], -torch.inf).softmax(dim=2)
    return (chances * torch.log((chances + TINY) / target)).sum() / output.real.numel()


def _attention_loss(output: Output, outside: Tensor) -> Tensor:
    """Eq. 9, over the attention that frames outside the span pay, as in the authors' code."""
    # Dropout scales weights up, so in a short clip one can pass 1.
    costs = -torch.log(1 - output.attention.clamp(max=1) + TINY).sum(dim=-1)
    return ((costs * outside).sum(dim=(0, 2)) / outside.sum(dim=1).clamp(min=1)).mean()
