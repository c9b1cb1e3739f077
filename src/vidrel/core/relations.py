"""Who does what to whom, and when."""

from dataclasses import dataclass

from vidrel.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Relations:
    """Strongest first."""

    tracks: Ints  # [relations, 2] subject and object, as positions in the TrackSet
    predicates: list[str]
    spans: Ints  # [relations, 2] frames, half-open
    scores: Floats

    def take(self, rows: Ints) -> "Relations":
        predicates = [self.predicates[row] for row in rows]
        return Relations(self.tracks[rows], predicates, self.spans[rows], self.scores[rows])
