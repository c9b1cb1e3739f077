"""The visual side: aggregation with captions (eq. 2), the refiner (eqs. 3-4), adapters (5-6)."""

import torch
from torch import Tensor, nn

from vidrel import config
from vidrel.relations.openvidvrd.inputs import MOTION_WIDTH
from vidrel.relations.sequences import Batch

ROLES = ("subject", "object", "union", "background")
EXPANSION = 2
PERIODS_S = 2.0 ** torch.arange(0, 8)


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class Refiner(nn.Module):
    """Cached features to one vector for each step and role: [sequences, steps, roles, width]."""

    def __init__(self, width: int, settings: config.OpenVidVrd) -> None:
        super().__init__()
        self.roles = [index for index, role in enumerate(ROLES) if role in settings.roles]
        self.width, self.aggregation = width, settings.aggregation
        if self.aggregation == "cross-attention":
            self.cross_attention = _CrossAttention(width, settings)
        elif self.aggregation == "concat":
            self.join = nn.Linear(2 * width, width)
        self.embeddings = nn.ModuleDict()
        sizes = {
            "role": len(self.roles),
            "position": 4,
            "motion": MOTION_WIDTH,
            "time": 2 * len(PERIODS_S),
        }
        for name, size in sizes.items():
            if name in settings.embeddings:
                is_deep = name in ("position", "motion")
                self.embeddings[name] = (
                    mlp(size, width, width) if is_deep else nn.Linear(size, width)
                )
        self.spatial = _Mixer(settings.spatial, width, settings)
        self.temporal = _Mixer(settings.temporal, width, settings)
        self.adapter = Adapter(width) if "visual" in settings.adapters else nn.Identity()

    def forward(self, batch: Batch) -> Tensor:
        real, roles = batch["real"], self.roles
        # CLIP's vectors have length one; layers expect entries of about that size.
        states = batch["pixels"][:, :, roles].float() * self.width**0.5
        if self.aggregation != "none":
            captions = batch["captions"][:, :, roles].float() * self.width**0.5
        if self.aggregation == "cross-attention":
            states = self.cross_attention(states, captions, real)

        one_hot = torch.eye(len(roles), device=real.device)
        inputs = {
            "role": one_hot,
            "position": batch["places"][:, :, roles],
            "motion": batch["motion"][:, :, None],
        }
        for name in filter(self.embeddings.__contains__, inputs):
            states = states + self.embeddings[name](inputs[name])
        states = _on_real(self.spatial, states, real)

        if self.aggregation == "sum":
            states = states + captions
        elif self.aggregation == "concat":
            states = self.join(torch.cat([states, captions], dim=-1))
        if "time" in self.embeddings:
            elapsed = batch["times"] - batch["times"][:, :1]
            angles = 2 * torch.pi * elapsed[..., None] / PERIODS_S.to(real.device)
            states = (
                states
                + self.embeddings["time"](torch.cat([angles.sin(), angles.cos()], -1))[:, :, None]
            )
        return _on_real(self.adapter, _over_time(self.temporal, states, real), real)


class Adapter(nn.Module):
    """A bottleneck with batch norm, added to its input; it starts as the identity."""

    def __init__(self, width: int, batch_norm: bool = True) -> None:
        super().__init__()
        self.bottleneck = mlp(width, width // 4, width)
        self.norm = nn.BatchNorm1d(width) if batch_norm else nn.LayerNorm(width)
        nn.init.zeros_(self.norm.weight)

    def forward(self, states: Tensor) -> Tensor:
        return states + self.norm(self.bottleneck(states).flatten(0, -2).float()).view_as(states)


class _Mixer(nn.Module):
    """A transformer layer; or Table III's stand-in, as large but with no attention; or nothing."""

    def __init__(self, kind: str, width: int, settings: config.OpenVidVrd) -> None:
        super().__init__()
        self.kind = kind
        if kind == "transformer":
            self.layer: nn.Module = nn.TransformerEncoderLayer(
                width,
                settings.heads,
                EXPANSION * width,
                settings.dropout,
                batch_first=True,
                norm_first=True,
            )
        elif (
            kind == "linear"
        ):  # attention has four square matrices: two more widths of hidden layer
            self.layer = nn.Sequential(
                nn.LayerNorm(width), mlp(width, (EXPANSION + 2) * width, width)
            )

    def forward(self, states: Tensor, padding: Tensor | None = None) -> Tensor:
        if self.kind == "transformer":
            return self.layer(states, src_key_padding_mask=padding)
        return states + self.layer(states) if self.kind == "linear" else states


class _CrossAttention(nn.Module):
    """Captions attend to each other over time; then each crop attends to its step's captions."""

    def __init__(self, width: int, settings: config.OpenVidVrd) -> None:
        super().__init__()
        self.over_time = _Mixer("transformer", width, settings)
        self.attention = nn.MultiheadAttention(
            width, settings.heads, settings.dropout, batch_first=True
        )
        self.caption_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, pixels: Tensor, captions: Tensor, real: Tensor) -> Tensor:
        keys = self.caption_norm(_over_time(self.over_time, captions, real)).flatten(0, 1)
        read = self.attention(pixels.flatten(0, 1), keys, keys, need_weights=False)[0]
        return self.norm(pixels + read.view_as(pixels))


def _on_real(module: nn.Module, states: Tensor, real: Tensor) -> Tensor:
    """Padding costs nothing here, and stays out of batch norm's statistics."""
    return states.index_put((real,), module(states[real]).to(states.dtype))


def _over_time(mixer: nn.Module, states: Tensor, real: Tensor) -> Tensor:
    sequences, _, roles, _ = states.shape
    mixed = mixer(states.transpose(1, 2).flatten(0, 1), ~real.repeat_interleave(roles, dim=0))
    return mixed.unflatten(0, (sequences, roles)).transpose(1, 2)
