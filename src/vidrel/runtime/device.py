"""Where models run, and in what precision."""

import logging
from dataclasses import dataclass

import torch

from vidrel import config
from vidrel.core.errors import RunError

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Device:
    name: str
    dtype: torch.dtype
    fixed_batch_size: int | None = None

    @classmethod
    def choose(cls, settings: config.Runtime) -> "Device":
        at_hand = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
        name = (
            max(at_hand, key=at_hand.__getitem__) if settings.device == "auto" else settings.device
        )
        if not at_hand[name]:
            raise RunError(f"runtime.device is {name}, but torch finds no such device.")
        dtype = PRECISIONS.get(settings.precision) or _fastest(name)
        log.info("on %s in %s", name, str(dtype).removeprefix("torch."))
        return cls(name, dtype, settings.batch_size)

    def batch_size(self, on_cpu: int, on_gpu: int) -> int:
        return self.fixed_batch_size or (on_cpu if self.name == "cpu" else on_gpu)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.name, self.dtype, enabled=self.dtype != torch.float32)


def _fastest(device: str) -> torch.dtype:
    if device == "cpu":
        # Without instructions for it, bf16 is emulated and several times slower than fp32.
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        return torch.bfloat16 if native else torch.float32
    if device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float16
