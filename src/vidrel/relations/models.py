"""The relation models, by the names that `relate.model` takes."""

from collections.abc import Callable

from vidrel.core.names import TextEncoder
from vidrel.relations.clip_motion import ClipMotion
from vidrel.relations.scene import RelationModel

MODELS: dict[str, Callable[[TextEncoder], RelationModel]] = {"clip-motion": ClipMotion}
