"""The settings of grounding and of its two trained models."""

import re
from typing import Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from vidrel.config.fields import Commas, Dropout, Location, Model, Names, Section
from vidrel.config.sections import Fit

GROUNDERS = ("zero-shot", "mmn", "tubedetr")
UNHELD = ".paper"  # ends the name of a fusion that leaves frames without a box empty
SMALL_TEXT = "small"  # in place of a language model: a new one, for the training sentences' words


class Ground(Section):
    models: Annotated[list[str], Commas] = Field(default=["zero-shot"], min_length=1)
    sources: dict[str, Location] = {}

    @model_validator(mode="after")
    def _names_are_known(self) -> "Ground":
        if odd := [name for name in self.sources if not re.fullmatch(r"[A-Za-z0-9_-]+", name)]:
            raise ValueError(f"the source's name {odd[0]!r} may hold letters, digits, - and _")
        known = dict.fromkeys([*GROUNDERS, *self.sources])
        for model in self.models:
            if not set(sides(model)) <= known.keys() or len(sides(model)) > 2:
                raise ValueError(f"{model} is none of {', '.join(known)}, nor two joined by +")
        return self

    @property
    def single(self) -> list[str]:
        """All that answer by themselves, also for a fusion."""
        named = (side for model in self.models for side in sides(model))
        return list(dict.fromkeys([*named, *self.sources]))

    @property
    def native(self) -> list[str]:
        return [name for name in self.single if name not in self.sources]


def sides(model: str) -> list[str]:
    """The source of a model's spans, and then that of its boxes if it is another."""
    return model.removesuffix(UNHELD).split("+") if "+" in model else [model]


class Mmn(Fit):
    weights: Location | None = None
    tubes: Names = ["person"]
    text: Model = "distilbert/distilbert-base-uncased"
    width: PositiveInt = 512
    kernel: PositiveInt = 7
    layers: PositiveInt = 4
    joint: PositiveInt = 256
    epochs: NonNegativeInt = 20
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-4
    decay_epochs: Annotated[list[PositiveInt], Commas] = [11, 16]
    weight_decay: NonNegativeFloat = 1e-6
    text_rate: NonNegativeFloat = 0.1


class TubeDetr(Fit):
    weights: Location | None = None
    start: Model | None = "timm/resnet101.tv_in1k"
    text: Model = "FacebookAI/roberta-base"
    backbone: Annotated[tuple[PositiveInt, ...], Commas] | str = Field(
        default="resnet101", union_mode="left_to_right"
    )
    width: PositiveInt = 256
    heads: PositiveInt = 8
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6
    feed_forward: PositiveInt = 2048
    stride: PositiveInt = 4
    window: int = Field(default=200, ge=2)
    resolution: int = Field(default=352, ge=32)
    fps: PositiveFloat = 5
    dropout: Dropout = 0.1
    span_dropout: Dropout = 0.5
    augment: Annotated[list[Literal["time", "space"]], Commas] = ["time", "space"]
    gaze_loss: NonNegativeFloat = 0
    epochs: NonNegativeInt = 20
    batch_size: PositiveInt = 1
    learning_rate: PositiveFloat = 5e-5
    decay_epochs: Annotated[list[PositiveInt], Commas] = [10]
    weight_decay: NonNegativeFloat = 1e-4
    backbone_rate: NonNegativeFloat = 0.2
    average: Dropout = 0.9998

    @model_validator(mode="after")
    def _starts_somewhere(self) -> "TubeDetr":
        if isinstance(self.backbone, str) != bool(self.start):
            raise ValueError("a ResNet needs `start`, and a backbone of channels takes none")
        return self
