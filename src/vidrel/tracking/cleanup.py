"""What is done to chains besides joining them: weak boxes, duplicates and smoothing."""

import numpy as np

from vidrel.core import boxes
from vidrel.core.arrays import Floats, Ints, interpolate_rows
from vidrel.tracking.shot import Shot

CARRY_IOU = 0.4
CARRY_APPEARANCE = 0.75  # cosine
CARRY_GAP_S = 0.5
DUPLICATE_IOU = 0.6
DUPLICATE_IOU_ACROSS_CLASSES = 0.75
PART_COVERED = 0.8
PART_DOUBT = 3  # times the other's: a child in front of an adult is as sure as the adult
DUPLICATE_SHARE = 0.7  # of the weaker chain's length
SMOOTHING_S = 0.15
JITTER = 0.05  # of a side; a larger deviation is a real turn, and is not smoothed away


def carry_on(shot: Shot, chains: list[Ints]) -> list[Ints]:
    """Extend each chain at both ends through the boxes that no chain holds."""
    free = np.ones(len(shot.steps), bool)
    for chain in chains:
        free[chain] = False
    first_rows = np.searchsorted(shot.steps, np.arange(len(shot.step_times) + 1))
    patience = max(1, round(CARRY_GAP_S / max(shot.step_s, 1e-3)))

    def beyond(chain: Ints, direction: int) -> list[int]:
        rows, look = chain[-2:].tolist(), shot.appearance[chain[-3:]].mean(axis=0)
        step = shot.steps[rows[-1]] + direction
        while 0 <= step < len(shot.step_times) and abs(step - shot.steps[rows[-1]]) <= patience:
            near = np.arange(first_rows[step], first_rows[step + 1])
            near = near[free[near] & (shot.appearance[near] @ look > CARRY_APPEARANCE)]
            if len(near):
                overlaps = boxes.iou(shot.steady_boxes[near], _expected(shot, rows, step))
                if overlaps.max() > CARRY_IOU:
                    rows.append(near[overlaps.argmax()])
                    free[rows[-1]] = False
            step += direction
        return rows[min(len(chain), 2) :]

    return [
        np.array([*beyond(chain[::-1], -1)[::-1], *chain, *beyond(chain, 1)])
        for chain in sorted(chains, key=len, reverse=True)
    ]


def _expected(shot: Shot, rows: list[int], step: int) -> Floats:
    recent = np.array(rows[-3:])
    times, found = shot.times(recent), shot.steady_boxes[recent]
    velocity = boxes.centre(found[-1] - found[0]) / ((times[-1] - times[0]) or 1)
    return boxes.shift(found[-1], velocity * (shot.step_times[step] - times[-1]))


def drop_duplicates(shot: Shot, chains: list[Ints]) -> list[Ints]:
    """Remove chains that follow a stronger one's object: under another label, or a part of it."""
    kept: list[Ints] = []
    present: list[list[tuple[Floats, int, float]]] = [[] for _ in shot.step_times]
    doubts = np.maximum(1 - shot.scores, 1e-3)
    for chain in sorted(chains, key=lambda chain: np.log(doubts[chain]).sum()):
        doubt = float(np.median(doubts[chain]))
        kind = int(np.bincount(shot.classes[chain], shot.scores[chain]).argmax())
        others = [(row, *other) for row in chain for other in present[shot.steps[row]]]
        if others:
            rows, theirs, kinds, their_doubts = map(np.array, zip(*others, strict=True))
            mine = shot.steady_boxes[rows]
            overlap = boxes.iou(mine, theirs)
            nested = np.maximum(boxes.covered(mine, theirs), boxes.covered(theirs, mine))
            is_part = (nested > PART_COVERED) & (doubt > PART_DOUBT * their_doubts)
            alike = (overlap > DUPLICATE_IOU) | is_part
            same = np.where(kinds == kind, alike, overlap > DUPLICATE_IOU_ACROSS_CLASSES)
            if len(set(rows[same])) > DUPLICATE_SHARE * len(chain):
                continue
        kept.append(chain)
        steps = np.arange(shot.steps[chain[0]], shot.steps[chain[-1]] + 1)
        path = interpolate_rows(shot.step_times[steps], shot.times(chain), shot.steady_boxes[chain])
        for step, box in zip(steps, path, strict=True):
            present[step].append((box, kind, doubt))
    return kept


def smoothed(times: Floats, path: Floats) -> Floats:
    """Each box drawn towards the line between its neighbours, if they are close in time."""
    if len(times) < 3:
        return path
    before, after = np.diff(times)[:-1, None], np.diff(times)[1:, None]
    line = (path[:-2] * after + path[2:] * before) / (before + after)
    pull = 2 / 3 * np.exp(-before * after / SMOOTHING_S**2 / 2)
    jitter = JITTER * np.tile(boxes.size(path[1:-1]), 2)
    change = np.clip(pull * (line - path[1:-1]), -jitter, jitter)
    return path + np.pad(change, ((1, 1), (0, 0)))
