"""Tracks and their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidrel.core.arrays import Floats, Ints, interpolate_rows


@dataclass(frozen=True)
class Track:
    id: int
    frames: Ints  # increasing; an imported track may have gaps
    boxes: Floats
    seen: Floats  # for each frame, from 1 where the object was detected to 0 where it was missed
    score: float
    votes: dict[str, float]  # the share of the detector's evidence for each class; may be empty

    @property
    def start(self) -> int:
        return int(self.frames[0])

    @property
    def end(self) -> int:
        return int(self.frames[-1]) + 1

    @property
    def likeliest_class(self) -> str:
        return max(self.votes, key=self.votes.__getitem__, default="")

    def boxes_at(self, frames: Ints) -> Floats:
        """The box on each frame, or on the track's next frame where it has none."""
        return self.boxes[np.minimum(np.searchsorted(self.frames, frames), len(self.frames) - 1)]

    def filled(self, times: Floats, max_gap_s: float) -> "Track":
        """With an interpolated box on every frame of each gap up to `max_gap_s` long."""
        every = np.arange(self.start, self.end)
        after = np.searchsorted(self.frames, every)
        gaps = np.diff(times[self.frames], prepend=0)
        frames = every[(self.frames[after] == every) | (gaps[after] <= max_gap_s)]
        boxes = interpolate_rows(times[frames], times[self.frames], self.boxes)
        seen = np.interp(times[frames], times[self.frames], self.seen)
        return replace(self, frames=frames, boxes=boxes, seen=seen)


@dataclass(frozen=True)
class TrackSet:
    """A video's tracks as flat arrays. Other records name a track by its position here."""

    ids: Ints
    offsets: Ints  # [tracks + 1] into frames, boxes and seen
    frames: Ints
    boxes: Floats
    seen: Floats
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
            seen=np.concatenate([[], *(track.seen for track in tracks)], dtype=np.float16),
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
        columns = self.frames[rows], self.boxes[rows], self.seen[rows]
        return Track(int(self.ids[index]), *columns, float(self.scores[index]), votes)

    def own_labels(self) -> "Labels":
        """The class that each track has most votes for: of annotated tracks, the true one."""
        names = [self.class_names[votes.argmax()] for votes in self.votes]
        return Labels(names, np.ones(len(names), np.float32))

    def __iter__(self) -> Iterator[Track]:
        return (self[index] for index in range(len(self)))


@dataclass(frozen=True)
class Labels:
    """One for each track of a TrackSet."""

    names: list[str]
    scores: Floats
