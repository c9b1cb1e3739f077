"""The typed settings, validated once before any work starts."""

import difflib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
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


def _names(value: object) -> object:
    """From a list or from "a, b": trimmed, without blanks or repeats."""
    items = value.split(",") if isinstance(value, str) else value or []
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


Names = Annotated[list[str], BeforeValidator(_names)]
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
    kind: Literal["fixed-classes", "open-vocabulary"] = "fixed-classes"
    model: Model = "facebook/detr-resnet-50"
    confident_score: Share | None = None


class Track(Section):
    max_gap_s: PositiveFloat = 3
    min_duration_s: float = Field(default=0.4, ge=0)


class Regions(Section):
    window_s: PositiveFloat = 1
    hop_s: PositiveFloat = 0.5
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
    every_s: float = Field(default=10, ge=0)


class Relate(Section):
    model: Literal["clip-motion"] = "clip-motion"
    min_score: Share = 0.3


class Dataset(Section):
    tracks: Location | None = None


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
    sample: Sample = Sample()
    detect: Detect = Detect()
    track: Track = Track()
    regions: Regions = Regions()
    clip: Clip = Clip()
    caption: Caption = Caption()
    relate: Relate = Relate()
    dataset: Dataset = Dataset()
    cache: Cache = Cache()
    runtime: Runtime = Runtime()

    @model_validator(mode="after")
    def _prompts_are_given(self) -> "Settings":
        if self.detect.kind == "open-vocabulary" and not self.objects:
            raise ValueError("an open-vocabulary detector needs the names in `objects`")
        return self


class _TextLoader(yaml.BaseLoader):
    """Leaves types to pydantic, so that the predicate `on` stays a word; refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(
                    problem=f"`{key.value}` is set twice", problem_mark=key.start_mark
                )
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> Any:
        is_plain = not getattr(node, "style", None)
        return None if is_plain and node.value in ("", "~", "null") else node.value


def read_config(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _TextLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise RunError(f"Cannot read the config {path}: {error}") from None
    if not isinstance(values, dict):
        raise RunError(f"The config {path} must hold `key: value` lines.")
    return values


def parse_assignment(text: str) -> dict[str, Any]:
    """`a.b=1` as a layer of settings. Only lists and null are YAML; all else is plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise RunError(f"Expected KEY=VALUE, got {text!r}.")
    try:
        is_yaml = value.startswith("[") or value == "null"
        return {key: yaml.load(value, _TextLoader) if is_yaml else value}
    except yaml.YAMLError as error:
        raise RunError(f"Cannot read the value of {key}: {error}") from None


def load_settings(*layers: Mapping[str, Any]) -> Settings:
    """Later layers win, key by key. `a.b: 1` means `a: {b: 1}`."""
    flat = {key: value for layer in layers for key, value in _flatten(layer)}
    known = [key for key, _ in _flatten(Settings().model_dump())]
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        if key in known:
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
        elif key not in Settings.model_fields:
            raise RunError(f"Unknown setting `{key}`. Did you mean `{_nearest(key, known)}`?")
        elif value is not None:
            inside = ", ".join(name for name in known if name.startswith(f"{key}."))
            raise RunError(f"`{key}` is a group of settings. Set one of: {inside}.")
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        raise RunError("\n".join(map(_explain, error.errors()))) from None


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
