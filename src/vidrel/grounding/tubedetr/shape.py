"""The sizes of a TubeDETR. The defaults are those of the best published checkpoints."""

from dataclasses import dataclass

from vidrel.core.errors import RunError
from vidrel.grounding.text_encoder import Text

RESNETS = ("resnet18", "resnet34", "resnet50", "resnet101", "resnet152")


@dataclass(frozen=True)
class Shape:
    text: Text  # RoBERTa's folder, or a small model to train from scratch
    backbone: str | tuple[int, ...] = "resnet101"  # or a small one's channels at 1/2, 1/4, ... size
    width: int = 256
    heads: int = 8
    encoder_layers: int = 6
    decoder_layers: int = 6
    feed_forward: int = 2048
    stride: int = 4  # k: every k-th frame meets the sentence in the encoder
    window: int = 200  # the most frames seen at once
    resolution: int = 352  # of a frame's shorter side
    fps: float = 5.0
    dropout: float = 0.1
    span_dropout: float = 0.5  # in the start and end head

    def __post_init__(self) -> None:
        if isinstance(self.backbone, str) and self.backbone not in RESNETS:
            raise RunError(f"TubeDETR's backbone is {self.backbone}, not one of {RESNETS}.")
        if self.width % self.heads or self.width % 4:
            raise RunError(f"TubeDETR's width, {self.width}, must divide by 4 and by its heads.")
        if self.stride < 1 or self.window < 2:
            raise RunError("TubeDETR needs a stride of at least 1 and a window of at least 2.")
