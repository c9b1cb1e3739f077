"""What the detector found in a video."""

from dataclasses import dataclass

from vidrel.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Detections:
    """One row a box, in frame order."""

    frames: Ints
    boxes: Floats
    scores: Floats
    classes: Ints  # into class_names
    appearance: Floats  # unit vectors
    class_names: list[str]
    confident_score: float  # detectors differ in what counts as a high score
