"""Scores a tracks table against true boxes. Truth is a list, by frame, of `{id: xyxy}`."""

import motmetrics
import numpy as np
import pandas as pd

from vidrel.core import boxes

Truth = list[dict[str, list[float]]]
CORNERS = ["x1", "y1", "x2", "y2"]


def mot_metrics(truth: Truth, tracks: pd.DataFrame) -> dict[str, float]:
    """motmetrics' figures over every frame, matching at an IoU of 0.5."""
    ids = sorted({name for frame in truth for name in frame})
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    for index, frame in enumerate(truth):
        found = tracks[tracks.frame == index]
        true_boxes = np.array(list(frame.values()), float).reshape(-1, 1, 4)
        overlap = boxes.iou(true_boxes, found[CORNERS].to_numpy(float))
        distances = np.where(overlap >= 0.5, 1 - overlap, np.nan)
        accumulator.update([ids.index(name) for name in frame], found.track.tolist(), distances)
    names = ["idf1", "mota", "num_switches"]
    scores = motmetrics.metrics.create().compute(accumulator, metrics=names)
    return scores.iloc[0].to_dict() | {"tracks": tracks.track.nunique()}


def best_tracks(truth: Truth, tracks: pd.DataFrame) -> dict[str, tuple[int, float]]:
    """For each true object, its best track and their vIoU over the annotated frames."""
    annotated = tracks[tracks.frame.isin([index for index, frame in enumerate(truth) if frame])]
    best = {}
    for name in sorted({name for frame in truth for name in frame}):
        true = np.array([frame.get(name, [0, 0, 0, 0]) for frame in truth], float)
        overlaps = {}
        for track, rows in annotated.groupby("track"):
            found = rows[CORNERS].to_numpy(float)
            shared = boxes.intersection(true[rows.frame], found).sum()
            overlaps[track] = shared / (boxes.area(true).sum() + boxes.area(found).sum() - shared)
        best[name] = max(overlaps.items(), key=lambda item: item[1])
    return best


def vidvrd_truth(annotation: dict) -> Truth:
    """VidVRD's boxes include their far edge."""
    corners = {"xmin": 0, "ymin": 0, "xmax": 1, "ymax": 1}
    return [
        {str(o["tid"]): [o["bbox"][key] + more for key, more in corners.items()] for o in frame}
        for frame in annotation["trajectories"]
    ]
