"""Windows of time, the crops that models look at, and what models make of the crops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from vidrel.core.arrays import Floats, Ints, groups, unit
from vidrel.core.boxes import scale

SHARP_SCALE = 96  # pixels; CLIP's word counts for less on smaller crops


class Role(IntEnum):
    OBJECT = 0  # one track; the same crop serves it as subject and as object
    UNION = 1
    BACKGROUND = 2


@dataclass(frozen=True)
class Regions:
    """The distinct crops of a video in frame order, and the ordered pairs that index them."""

    frames: Ints
    boxes: Floats  # whole pixels, inside the frame
    roles: Ints
    tracks: Ints  # [regions, 2] positions in the TrackSet, padded with -1
    clarity: Floats  # up to 1: its tracks were detected there, and others hide little of them
    pair_tracks: (
        Ints  # [pairs, 2] subject and object; a row for each window and view, in time order
    )
    pair_spans: Ints  # [pairs, 2] the frames of one window that both tracks are in
    pair_regions: Ints  # [pairs, 4] subject, object, union, background
    capped_windows: int  # how many had more pairs than were kept

    def chains(self) -> Iterator[Ints]:
        """The pair rows of each unbroken run of one pair's windows."""
        for rows in groups(self.pair_tracks):
            spans = self.pair_spans[rows]
            yield from np.split(rows, np.flatnonzero(spans[1:, 0] > spans[:-1, 1]) + 1)

    def views(self, tracks: int) -> Sequence[Ints]:
        """For each track, its own crops in time order."""
        objects = np.flatnonzero(self.roles == Role.OBJECT)
        order = objects[np.argsort(self.tracks[objects, 0], kind="stable")]
        return np.split(order, np.searchsorted(self.tracks[order, 0], np.arange(tracks + 1)))[1:-1]

    def within(self, rows: Ints, span: tuple[int, int]) -> Ints:
        return rows[slice(*np.searchsorted(self.frames[rows], span))]

    def typical(self, rows: Ints) -> int:
        """Of these views of one thing, a good one: the middle in time of the large, clear ones."""
        worth = scale(self.boxes[rows]) * self.clarity[rows]
        good = rows[worth >= 0.85 * worth.max()]
        return int(good[len(good) // 2])


@dataclass(frozen=True)
class Features:
    vectors: Floats  # [regions, width] unit length


@dataclass(frozen=True)
class Captions:
    regions: Ints
    texts: list[str]
    vectors: Floats  # each text through CLIP's text tower


def track_looks(tracks: int, regions: Regions, vectors: Floats) -> tuple[Floats, Floats]:
    """Each track's features, mostly from its clear views, and how far they can be trusted."""
    looks, scales = np.zeros((tracks, vectors.shape[1])), np.zeros(tracks)
    for track, rows in enumerate(regions.views(tracks)):
        looks[track] = regions.clarity[rows] @ vectors[rows]
        scales[track] = np.average(scale(regions.boxes[rows]), weights=regions.clarity[rows])
    return unit(looks), np.minimum(scales / SHARP_SCALE, 1)
