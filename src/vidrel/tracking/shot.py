"""The detections of one shot, ready for linking. A chain is an array of its rows, in time order."""

from dataclasses import dataclass

import numpy as np

from vidrel.core import boxes
from vidrel.core.arrays import Bools, Floats, Ints, groups
from vidrel.core.detections import Detections
from vidrel.core.timeline import Timeline

DUPLICATE_IOU = 0.7
DUPLICATE_IOU_ACROSS_CLASSES = 0.85  # a rider and a bicycle overlap a good deal too


@dataclass(frozen=True)
class Shot:
    frame: Floats  # the whole picture, as a box
    step_frames: Ints  # the frames that the detector looked at
    step_times: Floats
    step_camera: Floats
    steps: Ints  # from here on, one for each row
    boxes: Floats
    steady_boxes: Floats  # with the camera's motion taken out
    scores: Floats
    confident: Bools
    classes: Ints
    appearance: Floats
    clarity: Floats  # near 0 where other boxes hide this one, and its appearance is mixed

    @classmethod
    def of(cls, detections: Detections, timeline: Timeline, span: tuple[int, int]) -> "Shot":
        step_frames = timeline.sampled[slice(*np.searchsorted(timeline.sampled, span))]
        inside = np.arange(*np.searchsorted(detections.frames, span))
        in_frames = [
            _distinct(detections, inside[group]) for group in groups(detections.frames[inside])
        ]
        rows = np.concatenate([inside[:0], *in_frames])
        frames, found = detections.frames[rows], detections.boxes[rows].astype(float)
        return cls(
            frame=np.array([0, 0, timeline.width, timeline.height], float),
            step_frames=step_frames,
            step_times=timeline.times[step_frames],
            step_camera=timeline.camera[step_frames],
            steps=np.searchsorted(step_frames, frames),
            boxes=found,
            steady_boxes=boxes.shift(found, -timeline.camera[frames]),
            scores=detections.scores[rows],
            confident=detections.scores[rows] >= detections.confident_score,
            classes=detections.classes[rows],
            appearance=detections.appearance[rows].astype(np.float32),
            clarity=np.concatenate([[], *(_clarity(detections, group) for group in in_frames)]),
        )

    @property
    def step_s(self) -> float:
        return float(np.ptp(self.step_times)) / max(len(self.step_times) - 1, 1)

    def times(self, rows: Ints) -> Floats:
        return self.step_times[self.steps[rows]]


def _distinct(detections: Detections, rows: Ints) -> Ints:
    """One frame's rows, without second boxes on the same object."""
    rows = rows[np.argsort(-detections.scores[rows], kind="stable")]
    found, classes = detections.boxes[rows], detections.classes[rows]
    limit = np.where(classes[:, None] == classes, DUPLICATE_IOU, DUPLICATE_IOU_ACROSS_CLASSES)
    same = np.triu(boxes.iou(found[:, None], found) > limit, 1)
    kept = np.ones(len(rows), bool)
    for index in np.flatnonzero(same.any(axis=1)):
        kept &= ~(same[index] & kept[index])
    return rows[kept]


def _clarity(detections: Detections, rows: Ints) -> Floats:
    found = detections.boxes[rows]
    hides = (detections.scores[rows] >= detections.confident_score) & ~np.eye(len(rows), dtype=bool)
    hidden = (boxes.covered(found[:, None], found) * hides).max(axis=1)
    return np.maximum(1 - 2 * hidden, 0.05)
