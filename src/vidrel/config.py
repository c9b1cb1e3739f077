"""The typed settings, validated once before any work starts."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from vidrel.core.errors import RunError
from vidrel.core.names import spoken

DEFAULT_PREDICATES = (
    "ride, sit on, hold, push, chase, follow, walk with, "
    "move toward, move away from, move past, next to, in front of, behind, above, beneath"
)


def _comma_list(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value or []


def _names(value: object) -> object:
    """Trimmed, without blanks or repeats."""
    items = _comma_list(value)
    if not isinstance(items, list):
        return value
    names: dict[str, str] = {}
    for item in items:
        if not isinstance(item, str):
            raise ValueError(f"{item!r} is not text; in YAML, quote words such as 'on' and 'no'")
        names.setdefault(spoken(item), item.strip())
    return [name for key, name in names.items() if key]


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.expanduser().absolute()))


def _hub_name_or_folder(name: str) -> str:
    path = Path(name).expanduser()
    return str(_absolute(path)) if path.is_dir() or name.startswith((".", "~")) else name


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value or []


def _sentences(texts: list[str]) -> list[str]:
    """On one line each, without repeats."""
    if not all(map(str.strip, texts)):
        raise ValueError("a query is empty")
    return list(dict.fromkeys(unicodedata.normalize("NFC", " ".join(t.split())) for t in texts))


Commas = BeforeValidator(_comma_list)
Names = Annotated[list[str], BeforeValidator(_names)]
Sentences = Annotated[list[str], BeforeValidator(_listed), AfterValidator(_sentences)]
Location = Annotated[Path, AfterValidator(_absolute)]
Model = Annotated[str, Field(min_length=1), AfterValidator(_hub_name_or_folder)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True
    )


class Sample(Section):
    fps: PositiveFloat = 6


class Detect(Section):
    kind: Literal["fixed-classes", "open-vocabulary", "colour"] = "fixed-classes"
    model: Model = "facebook/detr-resnet-50"
    confident_score: Share | None = None


class Track(Section):
    max_gap_s: PositiveFloat = 3
    min_duration_s: NonNegativeFloat = 0.4


class Regions(Section):
    window_s: PositiveFloat = 1
    hop_s: PositiveFloat = 0.5
    frame_grid_fps: PositiveFloat | None = None
    frames_per_window: PositiveInt = 1
    max_pairs: PositiveInt = 10

    @model_validator(mode="after")
    def _windows_cover_the_video(self) -> "Regions":
        if self.hop_s > self.window_s:
            raise ValueError("hop_s must not exceed window_s")
        return self


class Clip(Section):
    model: Model = "timm/vit_base_patch16_clip_224.openai"


class Caption(Section):
    enabled: bool = True
    model: Model = "HuggingFaceTB/SmolVLM-256M-Instruct"
    prompt: str | None = None
    max_tokens: PositiveInt = 32
    every_s: NonNegativeFloat = 10


class Relate(Section):
    model: Literal["compositional", "openvidvrd"] = "compositional"
    weights: Location | None = None
    min_score: Share = 0.3


class Dataset(Section):
    name: Literal["vidvrd", "vidor", "toy"] | None = None
    root: Location | None = None
    splits: Location | None = None
    tracks: Location | None = None
    videos: Annotated[list[str], Commas] = []
    open_videos: bool = True
    tasks: Annotated[list[Literal["sgdet", "sgcls", "predcls"]], Commas] = Field(
        default=["sgdet", "sgcls", "predcls"], min_length=1
    )

    @model_validator(mode="after")
    def _has_a_place(self) -> "Dataset":
        if self.name in ("vidvrd", "vidor") and not self.root:
            raise ValueError(f"set dataset.root to the folder that holds {self.name}")
        if self.name == "toy" and self.root:
            raise ValueError("the toy is generated in the results folder, and takes no root")
        if not self.name and (self.root or self.splits or self.videos or not self.open_videos):
            raise ValueError("name the dataset, as `--config vidvrd` does")
        if not self.open_videos and "sgcls" in self.tasks:
            raise ValueError("sgcls labels tracks by their pixels, and open_videos is false")
        if not self.open_videos and "sgdet" in self.tasks and not self.tracks:
            raise ValueError("without videos sgdet needs dataset.tracks; or set tasks to predcls")
        return self


class Train(Section):
    labels: Literal["base", "all"] = "base"
    seed: NonNegativeInt = 0
    epochs: NonNegativeInt = 30
    batch_size: int = Field(default=32, ge=2)
    learning_rate: PositiveFloat = 1e-3
    decay_epochs: Annotated[list[PositiveInt], Commas] = [15, 20, 25]
    weight_decay: NonNegativeFloat = 0.01
    held_out: float = Field(default=0.1, ge=0, lt=1)


class OpenVidVrd(Section):
    roles: Annotated[list[Literal["subject", "object", "union", "background"]], Commas] = Field(
        default=["subject", "object", "union", "background"], min_length=1
    )
    aggregation: Literal["cross-attention", "sum", "concat", "none"] = "cross-attention"
    spatial: Literal["transformer", "linear", "none"] = "transformer"
    temporal: Literal["transformer", "linear", "none"] = "transformer"
    embeddings: Annotated[list[Literal["role", "position", "motion", "time"]], Commas] = [
        "role",
        "position",
        "motion",
        "time",
    ]
    adapters: Annotated[list[Literal["visual", "text"]], Commas] = ["visual"]
    prompts: Literal["mixed", "hand-crafted", "continuous", "conditional", "linear"] = "mixed"
    prompt_tokens: int = Field(default=8, ge=1, le=48)
    learned_share: float = Field(default=0.5, ge=0, le=1)
    class_position: float = Field(default=0.75, ge=0, le=1)
    heads: PositiveInt = 8
    dropout: float = Field(default=0.1, ge=0, lt=1)
    max_windows: PositiveInt = 16
    temperature: PositiveFloat = 0.01
    object_loss: NonNegativeFloat = 0.2
    interaction_loss: NonNegativeFloat = 0.1


class Compositional(Section):
    members: PositiveInt = 6
    width: int = Field(default=144, ge=2)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    pixels: bool = False


class Cache(Section):
    dir: Location | None = None


class Runtime(Section):
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    batch_size: PositiveInt | None = None
    shards: PositiveInt | None = None


class Settings(Section):
    videos: Annotated[list[Location], BeforeValidator(_listed)] = []
    out: Location = Path("results")
    objects: Names = []
    predicates: Names = Field(default=DEFAULT_PREDICATES.split(", "), min_length=1)
    queries: Sentences = []
    queries_file: Location | None = None
    sample: Sample = Sample()
    detect: Detect = Detect()
    track: Track = Track()
    regions: Regions = Regions()
    clip: Clip = Clip()
    caption: Caption = Caption()
    relate: Relate = Relate()
    dataset: Dataset = Dataset()
    train: Train = Train()
    openvidvrd: OpenVidVrd = OpenVidVrd()
    compositional: Compositional = Compositional()
    variants: dict[str, dict[str, Any]] = {}
    cache: Cache = Cache()
    runtime: Runtime = Runtime()

    @model_validator(mode="after")
    def _fit_together(self) -> "Settings":
        is_benchmark, model = bool(self.dataset.name), self.relate.model
        if self.detect.kind == "open-vocabulary" and not (self.objects or is_benchmark):
            raise ValueError("an open-vocabulary detector needs the names in `objects`")
        if is_benchmark and self.videos:
            raise ValueError("a dataset brings its own videos; limit them with dataset.videos")
        if model != "compositional" and not (is_benchmark or self.relate.weights):
            raise ValueError(f"{model} needs relate.weights, or a dataset to train on")
        if self.reads_pixels and not self.dataset.open_videos:
            raise ValueError(f"{model} reads pixels here, and dataset.open_videos is false")
        if self.variants and not self.trains:
            raise ValueError("variants need a model that is trained in this run")
        return self

    @property
    def trains(self) -> bool:
        return bool(self.dataset.name) and not self.relate.weights

    @property
    def reads_pixels(self) -> bool:
        return self.relate.model == "openvidvrd" or self.compositional.pixels

    def models(self) -> dict[str, "Settings"]:
        """The relation model and its variants, each with its own settings."""
        own = self.model_dump(exclude={"variants", "videos"})
        models: dict[str, Settings] = {self.relate.model: self}
        for name, changes in self.variants.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
                raise RunError(f"The variant name {name!r} may hold letters, digits, - and _.")
            try:
                models[f"{self.relate.model}.{name}"] = load_settings(own, changes)
            except RunError as error:
                raise RunError(f"In the variant {name}: {error}") from None
            allowed = "train.", f"{self.relate.model}."
            if outside := [key for key in changes if not key.startswith(allowed)]:
                raise RunError(
                    f"The variant {name} sets {outside[0]}. Variants share their features, "
                    f"so they may set only train.* and {self.relate.model}.*."
                )
        return models


def load_settings(*layers: Mapping[str, Any]) -> Settings:
    """Later layers win, key by key. `a.b: 1` means `a: {b: 1}`."""
    flat = {key: value for layer in layers for key, value in _flatten(layer)}
    known = [key for key, _ in _flatten(Settings().model_dump())]
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        if key.startswith("variants."):
            name, _, setting = key.removeprefix("variants.").partition(".")
            nested.setdefault("variants", {}).setdefault(name, {})[setting] = value
        elif key in known:
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
        elif key not in Settings.model_fields:
            raise RunError(f"Unknown setting `{key}`. Did you mean `{_nearest(key, known)}`?")
        elif value is not None:
            inside = ", ".join(name for name in known if name.startswith(f"{key}."))
            raise RunError(f"`{key}` is a group of settings. Set one of: {inside}.")
    try:
        settings = Settings.model_validate(nested)
    except ValidationError as error:
        raise RunError("\n".join(map(_explain, error.errors()))) from None
    if settings.variants:
        settings.models()  # which checks them
    return settings


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _nearest(key: str, known: list[str]) -> str:
    def likeness(name: str) -> float:
        forms = (name, name.rpartition(".")[2])  # `fps` is nearest to `sample.fps`
        return max(difflib.SequenceMatcher(None, key.lower(), form).ratio() for form in forms)

    return max(known, key=likeness)


def _explain(problem: Mapping[str, Any]) -> str:
    key, message = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
    got = "" if isinstance(problem["input"], dict) else f" (got {problem['input']!r})"
    return f"Bad setting{f' `{key}`' if key else 's'}: {message}{got}."
