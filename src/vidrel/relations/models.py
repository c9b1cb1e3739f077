"""The relation models, by the names that `relate.model` takes."""

from collections.abc import Callable

from vidrel.encoders.clip import Clip
from vidrel.relations.clip_motion import ClipMotion
from vidrel.relations.learned import LearnedModel
from vidrel.relations.scene import RelationModel
from vidrel.runtime.device import Device
from vidrel.runtime.weights import Weights

MODELS: dict[str, Callable[[Clip, Device, Weights | None], RelationModel]] = {
    "clip-motion": lambda clip, device, weights: ClipMotion(clip.texts),
    "openvidvrd": LearnedModel.load,
}
