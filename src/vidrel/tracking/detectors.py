"""The detectors, by the names that `detect.kind` takes."""

from collections.abc import Callable

from vidrel.tracking.colour import ColourDetector
from vidrel.tracking.detection import Detector
from vidrel.tracking.hub_detectors import FixedClassDetector, PromptedDetector

# Each is given its weights, the device, its settings and the object names.
DETECTORS: dict[str, Callable[..., Detector]] = {
    "fixed-classes": FixedClassDetector,
    "open-vocabulary": PromptedDetector,
    "colour": lambda *_: ColourDetector(),
}
