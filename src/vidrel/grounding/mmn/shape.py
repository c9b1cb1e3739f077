"""The sizes of an MMN. The defaults are the authors' for HC-STVG."""

from dataclasses import dataclass

from vidrel.core.errors import RunError
from vidrel.grounding.text_encoder import Text


@dataclass(frozen=True)
class Shape:
    text: Text  # DistilBERT's folder, or a small model to train from scratch
    features: int  # the width of a tube's features
    clips: int = 16
    parts_per_clip: int = 2  # projected one by one, then averaged
    width: int = 512
    kernel: int = 7
    layers: int = 4
    joint: int = 256  # the width of the spaces where moments meet sentences

    def __post_init__(self) -> None:
        if self.kernel % 2 == 0:
            raise RunError(f"MMN's kernel must be odd, not {self.kernel}.")

    @property
    def parts(self) -> int:
        return self.clips * self.parts_per_clip
