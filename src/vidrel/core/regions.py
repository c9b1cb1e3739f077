"""Windows of time, the crops that models look at, and what models make of the crops."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from vidrel.core.arrays import Floats, Ints, groups
from vidrel.core.boxes import scale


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
