"""Which regions are worth a caption, which costs ten times what their features do."""

import numpy as np

from vidrel.core import boxes
from vidrel.core.arrays import Floats, Ints, groups
from vidrel.core.regions import Regions, Role
from vidrel.core.timeline import Timeline

UNIONS_A_PERIOD = 3
CONTEXT = 0.15  # of a crop's scale, on each side: a rider alone might be on anything
LEGIBLE_SCALE = 36  # pixels; a captioner shown a smaller crop makes things up


def regions_to_caption(regions: Regions, timeline: Timeline, every_s: float) -> Ints:
    """One view of each track, of each shot, and of its main pairs, every `every_s` seconds."""
    if every_s == 0:
        return np.arange(len(regions.frames))
    shots = np.searchsorted(timeline.cuts, regions.frames, side="right")
    times = timeline.times[regions.frames]
    periods = (times - timeline.times[np.r_[0, timeline.cuts][shots]]) // every_s
    moments = np.c_[shots, periods].astype(np.int64)

    chosen = []
    for moment in groups(moments):
        views = [moment[rows] for rows in groups(regions.tracks[moment])]
        unions = [rows for rows in views if regions.roles[rows[0]] == Role.UNION]
        # Within a frame, unions are listed most plausible first; these rank high most often.
        unions.sort(key=lambda rows: -(1 / (1 + _rank_among_unions(regions, rows))).sum())
        others = [rows for rows in views if regions.roles[rows[0]] != Role.UNION]
        chosen += [regions.typical(rows) for rows in others + unions[:UNIONS_A_PERIOD]]
    legible = min(LEGIBLE_SCALE, (timeline.width * timeline.height) ** 0.5 / 10)
    return np.sort(np.compress(boxes.scale(regions.boxes[chosen]) >= legible, chosen))


def with_context(crops: Floats, timeline: Timeline) -> Floats:
    margin = np.round(CONTEXT * boxes.scale(crops))[:, None] * np.array([-1, -1, 1, 1])
    return boxes.clip(crops + margin, timeline.width, timeline.height)


def _rank_among_unions(regions: Regions, rows: Ints) -> Ints:
    starts = np.searchsorted(regions.frames, regions.frames[rows])
    before = (regions.roles[start:row] for start, row in zip(starts, rows, strict=True))
    return np.array([(roles == Role.UNION).sum() for roles in before])
