"""Relations as benchmarks see them: a triplet of names and two trajectories, with no tracks."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from vidrel.core.arrays import Floats, Ints
from vidrel.core.relations import Relations
from vidrel.core.tracks import TrackSet


@dataclass(frozen=True)
class Instances:
    triplets: list[tuple[str, str, str]]
    scores: Floats
    spans: Ints  # [instances, 2]
    starts: Ints  # [instances, 2] the rows of `boxes` where the subject's and object's paths begin
    boxes: Floats  # a path has a row for each frame of its span; scored fastest in column order

    @classmethod
    def of(cls, relations: Relations, tracks: TrackSet, names: Sequence[str]) -> "Instances":
        """Relations of one track share its boxes, which are held across any gap."""
        paths = [track.boxes_at(np.arange(track.start, track.end)) for track in tracks]
        firsts = np.array([track.start for track in tracks], np.int64)
        origins = np.cumsum([0, *map(len, paths)])[:-1] - firsts
        triplets = [
            (names[subject], predicate, names[target])
            for (subject, target), predicate in zip(
                relations.tracks, relations.predicates, strict=True
            )
        ]
        starts = origins[relations.tracks] + relations.spans[:, :1]
        boxes = np.asfortranarray(np.concatenate([np.zeros((0, 4)), *paths]))
        return cls(triplets, relations.scores.astype(float), relations.spans, starts, boxes)

    def __len__(self) -> int:
        return len(self.triplets)

    def take(self, rows: Sequence[int] | Ints) -> "Instances":
        rows = np.array(rows, np.int64)
        triplets = [self.triplets[row] for row in rows.tolist()]
        return Instances(
            triplets, self.scores[rows], self.spans[rows], self.starts[rows], self.boxes
        )

    def only(self, predicates: Container[str]) -> "Instances":
        return self.take([row for row, names in enumerate(self.triplets) if names[1] in predicates])


_NO_PAIRS = np.zeros((0, 2), np.int64)
NO_INSTANCES = Instances([], np.zeros(0), _NO_PAIRS, _NO_PAIRS, np.zeros((0, 4)))
