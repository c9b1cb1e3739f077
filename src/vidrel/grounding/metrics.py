"""vIoU and tIoU, as the HC-STVG challenge computes them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from vidrel.core.arrays import Floats, Ints
from vidrel.core.boxes import iou
from vidrel.core.tubes import Query, Span, Tube
from vidrel.grounding.fusion import all_made_valid

THRESHOLDS = (0.3, 0.5)
BATCH = 64  # queries: enough to spread NumPy's cost a call, few enough to stay in the CPU's cache


def score(queries: Sequence[Query], tubes: Mapping[str, Tube]) -> dict[str, float]:
    """Means over the labelled queries, where no answer counts as 0. Without true boxes, tIoU."""
    labelled = [query for query in queries if query.span]
    if not labelled:
        return {}
    if not all(query.truth for query in labelled):
        return {"tIoU": span_tiou(labelled, tubes)}
    pairs = [(q.truth, tubes[q.id]) for q in labelled if q.truth and q.id in tubes]
    batches = [_overlaps(pairs[first : first + BATCH]) for first in range(0, len(pairs), BATCH)]
    viou, tiou = np.concatenate([np.zeros((2, 0)), *batches], axis=1)
    values = {"vIoU": viou, "tIoU": tiou} | {f"vIoU@{limit}": viou > limit for limit in THRESHOLDS}
    return {name: float(each.sum() / len(labelled)) for name, each in values.items()}


def mean_viou(videos: Iterable[tuple[Sequence[Query], Mapping[str, Tube]]]) -> float | None:
    """Of each video's queries and answers, which are made valid; None if there are no queries."""
    each = [
        (score(asked, all_made_valid(tubes))["vIoU"], len(asked))
        for asked, tubes in videos
        if asked
    ]
    values, counts = np.array(each).reshape(-1, 2).T
    return float(np.average(values, weights=counts)) if each else None


def span_tiou(queries: Sequence[Query], tubes: Mapping[str, Tube]) -> float:
    """The mean tIoU of the spans alone. The challenge's counts only frames that have a box."""
    each = [span_iou(q.span, tubes[q.id].span) if q.id in tubes else 0 for q in queries if q.span]
    return float(np.mean(each))


def span_iou(a: Span, b: Span) -> float:
    return max(min(a[1], b[1]) - max(a[0], b[0]), 0) / _hull(a, b)


def _overlaps(pairs: Sequence[tuple[Tube, Tube]]) -> Floats:
    """[2, pairs] vIoU and tIoU. Any frame with both boxes counts, inside the spans or not."""
    true, given = zip(*(_on_shared_frames(*pair) for pair in pairs), strict=True)
    counts = [len(boxes) for boxes in true]
    # Box maths is several times faster in column order.
    ious = iou(*(np.asfortranarray(np.concatenate(side), float) for side in (true, given)))
    sums = np.bincount(np.repeat(np.arange(len(pairs)), counts), ious, len(pairs))
    return np.array([sums, counts]) / [_hull(a.span, b.span) for a, b in pairs]


def _on_shared_frames(a: Tube, b: Tube) -> tuple[Floats, Floats]:
    if _is_unbroken(a.frames) and _is_unbroken(b.frames):  # the usual case needs no search
        lead = b.frames.item(0) - a.frames.item(0)
        first, second = max(lead, 0), max(-lead, 0)
        count = max(min(len(a.frames) - first, len(b.frames) - second), 0)
        return a.boxes[first : first + count], b.boxes[second : second + count]
    _, in_a, in_b = np.intersect1d(a.frames, b.frames, assume_unique=True, return_indices=True)
    return a.boxes[in_a], b.boxes[in_b]


def _is_unbroken(frames: Ints) -> bool:
    return len(frames) > 0 and frames.item(-1) - frames.item(0) + 1 == len(frames)


def _hull(a: Span, b: Span) -> int:
    return max(a[1], b[1]) - min(a[0], b[0])
