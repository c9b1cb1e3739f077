"""Detections, the tracks made of them, and the tracks' labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidrel.core.arrays import Floats, Ints, interpolate_rows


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


@dataclass(frozen=True)
class Track:
    id: int
    frames: Ints  # increasing; an imported track may have gaps
    boxes: Floats
    score: float
    votes: dict[str, float]  # the share of the detector's evidence for each class; may be empty

    @property
    def start(self) -> int:
        return int(self.frames[0])

    @property
    def end(self) -> int:
        return int(self.frames[-1]) + 1

    def boxes_at(self, frames: Ints) -> Floats:
        """The box on each frame, or on the track's next frame where it has none."""
        return self.boxes[np.minimum(np.searchsorted(self.frames, frames), len(self.frames) - 1)]

    def filled(self, times: Floats, max_gap_s: float = np.inf) -> "Track":
        """With an interpolated box on every frame of each gap up to `max_gap_s` long."""
        every = np.arange(self.start, self.end)
        after = np.searchsorted(self.frames, every)
        gaps = np.diff(times[self.frames], prepend=0)
        frames = every[(self.frames[after] == every) | (gaps[after] <= max_gap_s)]
        boxes = interpolate_rows(times[frames], times[self.frames], self.boxes)
        return Track(self.id, frames, boxes, self.score, self.votes)


@dataclass(frozen=True)
class TrackSet:
    """A video's tracks as flat arrays. Other records name a track by its position here."""

    ids: Ints
    offsets: Ints  # [tracks + 1] into frames and boxes
    frames: Ints
    boxes: Floats
    scores: Floats
    votes: Floats  # [tracks, classes]
    class_names: list[str]  # everything the detector knows, found or not

    @classmethod
    def of(cls, tracks: Sequence[Track], class_names: Sequence[str] = ()) -> "TrackSet":
        names = sorted({*class_names, *(name for track in tracks for name in track.votes)})
        votes = [[track.votes.get(name, 0) for name in names] for track in tracks]
        return cls(
            ids=np.array([track.id for track in tracks], np.int64),
            offsets=np.cumsum([0, *(len(track.frames) for track in tracks)]),
            frames=np.concatenate([np.zeros(0, np.int64), *(track.frames for track in tracks)]),
            boxes=np.concatenate([np.zeros((0, 4)), *(t.boxes for t in tracks)], dtype=np.float32),
            scores=np.array([track.score for track in tracks], np.float32),
            votes=np.array(votes, np.float32).reshape(len(tracks), len(names)),
            class_names=names,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Track:
        rows = slice(self.offsets[index], self.offsets[index + 1])
        shares = self.votes[index]
        votes = {self.class_names[i]: float(shares[i]) for i in np.flatnonzero(shares)}
        score = float(self.scores[index])
        return Track(int(self.ids[index]), self.frames[rows], self.boxes[rows], score, votes)

    def __iter__(self) -> Iterator[Track]:
        return (self[index] for index in range(len(self)))


@dataclass(frozen=True)
class Labels:
    """One for each track of a TrackSet."""

    names: list[str]
    scores: Floats
