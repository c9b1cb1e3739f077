"""The tube for each sentence, in a video of any length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import torch
from torch import Tensor
from torchvision.ops import box_convert, clip_boxes_to_image

from vidrel.core.arrays import Floats
from vidrel.grounding.tubedetr.frames import box_scale, resize
from vidrel.grounding.tubedetr.network import CHUNK, TubeDetr
from vidrel.grounding.tubedetr.transformer import Features

SENTENCES_AT_ONCE = 8


@dataclass(frozen=True)
class Prediction:
    start: int  # [start, end), as indices into the frames that were given
    end: int
    score: float  # the probability of that start times that of that end
    boxes: Floats  # [frames, 4] xyxy in pixels of the frames given, also outside the span


@torch.no_grad()
def predict(
    network: TubeDetr, frames: Iterable[Tensor], sentences: Sequence[str], chunk: int = CHUNK
) -> list[Prediction]:
    """Takes the sampled frames, uint8 [height, width, 3] at any one size, and holds few at once."""
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        raise ValueError("there are no frames to look at")
    if not sentences:
        return []
    resized = (resize(frame, network.shape.resolution) for frame in chain([first], frames))
    boxes, logits = join_windows(
        [
            (start, *_answers(network, video, sentences))
            for start, video in _windows(network, resized, chunk)
        ]
    )
    boxes = clip_boxes_to_image(box_convert(boxes, "cxcywh", "xyxy"), (1, 1)) * box_scale(first)
    return [Prediction(*best_span(logits[n]), boxes[n].numpy()) for n in range(len(sentences))]


def best_span(logits: Tensor) -> tuple[int, int, float]:
    """From [frames, 2], the likeliest [start, end) of at least two frames, and its probability."""
    if len(logits) == 1:
        return 0, 1, 1.0
    starts, ends = logits.log_softmax(dim=0).unbind(dim=1)
    best_before, where = starts[:-1].cummax(dim=0)
    score, before_last = (best_before + ends[1:]).max(dim=0)
    return int(where[before_last]), int(before_last) + 2, float(score.exp())


def join_windows(windows: Sequence[tuple[int, Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """From each window's first frame, boxes and logits, both [sentences, frames, 4 or 2].

    A window's edge looks like a start or an end, so it counts least there. Boxes are chosen, not
    averaged: two windows may follow different people.
    """
    last_start, last, _ = windows[-1]
    sentences, frames = len(last), last_start + last.shape[1]
    boxes, logits = torch.zeros(sentences, frames, 4), torch.zeros(sentences, frames, 2)
    total, most = torch.zeros(frames, 1), torch.zeros(frames, 1)
    for start, its_boxes, its_logits in windows:
        steps = torch.arange(1.0, its_boxes.shape[1] + 1)[:, None]
        at, weight = slice(start, start + len(steps)), torch.minimum(steps, steps.flip(0))
        logits[:, at] += weight * its_logits
        total[at] += weight
        boxes[:, at] = torch.where(weight > most[at], its_boxes, boxes[:, at])
        most[at] = torch.maximum(most[at], weight)
    return boxes, logits / total


def _windows(
    network: TubeDetr, frames: Iterator[Tensor], chunk: int
) -> Iterator[tuple[int, Features]]:
    """Full windows, half a window apart, but for the last, which ends with the video."""
    window, stride = network.shape.window, network.shape.stride
    video = network.encode_frames([torch.stack(list(islice(frames, window)))], chunk)
    start = 0
    yield start, video
    while more := list(islice(frames, window // 2)):
        new = network.encode_frames([torch.stack(more)], chunk).fast
        fast = torch.cat([video.fast[:, len(more) :], new], dim=1)
        start, video = start + len(more), replace(video, slow=fast[:, ::stride], fast=fast)
        yield start, video


def _answers(network: TubeDetr, video: Features, sentences: Sequence[str]) -> tuple[Tensor, Tensor]:
    boxes, logits = [], []
    for first in range(0, len(sentences), SENTENCES_AT_ONCE):
        output = network(video, sentences[first : first + SENTENCES_AT_ONCE])
        boxes.append(output.boxes[-1])
        logits.append(output.logits[-1])
    return torch.cat(boxes).cpu(), torch.cat(logits).cpu()
