"""Frames and a sentence in; a box, a start logit and an end logit for every frame out."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pad
from torch.nn.utils.rnn import pad_sequence

from vidrel.grounding.tubedetr.backbone import build_backbone
from vidrel.grounding.tubedetr.frames import normalise
from vidrel.grounding.tubedetr.layers import Head
from vidrel.grounding.tubedetr.positions import grid_centres, grid_code
from vidrel.grounding.tubedetr.shape import Shape
from vidrel.grounding.tubedetr.transformer import Features, Transformer

CHUNK = 32  # frames that pass through the backbone at once


@dataclass(frozen=True)
class Output:
    """Of every decoder layer. The last is the answer; the others are only trained."""

    boxes: Tensor  # [layers, clips, frames, 4] cxcywh, as shares of the clip's own picture
    logits: Tensor  # [layers, clips, frames, 2] of being the span's first frame, and its last
    attention: Tensor  # [layers, clips, frames, frames]
    gaze: Tensor  # [layers, clips, frames, tokens] where each frame's query looks
    real: Tensor  # [clips, frames]


class TubeDetr(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        body, channels = build_backbone(shape.backbone)
        self.backbone = nn.Sequential(nn.Sequential())  # nested for the name `backbone.0.body`
        self.backbone[0].add_module("body", body)
        self.input_proj = nn.Conv2d(channels, width, 1)
        self.query_embed = nn.Embedding(1, width)
        self.transformer = Transformer(shape)
        self.bbox_embed = Head([width, width, width, 4])
        self.sted_embed = Head([width, width, 2], shape.span_dropout)

    def forward(self, video: Features, sentences: Sequence[str]) -> Output:
        """One sentence for each clip, or any number for a single clip."""
        video = video.shared_by(len(sentences))
        states, attention, gaze = self.transformer(video, sentences, self.query_embed.weight)
        with torch.autocast(states.device.type, enabled=False):  # bf16 would round boxes by pixels
            boxes, logits = self.bbox_embed(states.float()), self.sted_embed(states.float())
        return Output(boxes.sigmoid(), logits, attention.float(), gaze.float(), video.real)

    def encode_frames(self, clips: Sequence[Tensor], chunk: int = CHUNK) -> Features:
        """Each clip is uint8 [frames, height, width, 3], already resized, on any device.

        A frame passes through the backbone once, also if both branches look at it.
        """
        device, stride = self.input_proj.weight.device, self.shape.stride
        pixels, inside = _padded([clip.to(device) for clip in clips])
        lengths = [len(clip) for clip in clips]
        owners = torch.arange(len(clips)).repeat_interleave(torch.tensor(lengths))
        is_slow = torch.cat([torch.arange(length) % stride == 0 for length in lengths])

        def grids(chosen: Tensor) -> Tensor:
            parts = chosen.nonzero()[:, 0].split(chunk)
            return torch.cat(
                [self.backbone(normalise(pixels[at]) * inside[owners[at]]) for at in parts]
            )

        slow = grids(is_slow)
        with torch.no_grad():
            fast = slow.new_empty(len(pixels), *slow.shape[1:])
            fast[is_slow] = slow
            if not is_slow.all():
                fast[~is_slow] = grids(~is_slow)
        cells = interpolate(inside.float(), slow.shape[2:])[:, 0].bool()
        places = grid_code(cells, self.shape.width)
        return Features(
            self._project(slow, [len(clip[::stride]) for clip in clips], places),
            self._project(fast, lengths, places),
            places,
            grid_centres(cells),
            cells.flatten(1),
            (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(device),
        )

    def parameter_groups(self) -> dict[str, list[nn.Parameter]]:
        """The trainable parameters, by the parts that learn at rates of their own."""
        groups: dict[str, list[nn.Parameter]] = {"rest": [], "backbone": [], "text": []}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                other = "text" if name.startswith("transformer.text_encoder.") else "rest"
                groups["backbone" if name.startswith("backbone.") else other].append(parameter)
        return groups

    def _project(self, grids: Tensor, lengths: list[int], places: Tensor) -> Tensor:
        cells = self.input_proj(grids).flatten(2).transpose(1, 2)
        cells = pad_sequence(list(cells.split(lengths)), batch_first=True)
        if isinstance(self.shape.backbone, str):
            return cells
        # Attention passes on what a cell holds, not where it is. A deep ResNet can tell where from
        # the picture's borders, but most cells of a small backbone see none.
        return cells + places[:, None]


def _padded(clips: list[Tensor]) -> tuple[Tensor, Tensor]:
    """All frames at one size, and where each clip's picture is: [clips, 1, height, width]."""
    height, width = (max(clip.shape[axis] for clip in clips) for axis in (1, 2))
    inside = clips[0].new_zeros(len(clips), 1, height, width, dtype=torch.bool)
    frames = []
    for mask, clip in zip(inside, clips, strict=True):
        mask[:, : clip.shape[1], : clip.shape[2]] = True
        frames.append(pad(clip, (0, 0, 0, width - clip.shape[2], 0, height - clip.shape[1])))
    return torch.cat(frames), inside
