"""Sentences about videos, and the tubes that answer them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidrel.core.arrays import Floats, Ints
from vidrel.core.tracks import Track

Span = tuple[int, int]  # frames, half-open


@dataclass(frozen=True)
class Tube:
    """When something happens, and where the object is."""

    span: Span
    frames: Ints  # those with a box: increasing, maybe sparse or beyond the span
    boxes: Floats
    score: float = 1.0
    track: int = -1  # the id of the track that it follows, if any

    @classmethod
    def along(cls, track: Track, segment: Span) -> "Tube":
        span = max(track.start, segment[0]), min(track.end, segment[1])
        return cls(span, track.frames, track.boxes, track=track.id)

    @property
    def is_valid(self) -> bool:
        """As a submission: it has a box on every frame of its span, and on no other."""
        start, end = self.span
        return 0 < len(self.frames) == end - start and bool(
            self.frames[0] == start and self.frames[-1] == end - 1
        )


@dataclass(frozen=True)
class Query:
    id: str  # its key in a submission
    video: str
    sentence: str
    segment: Span | None = None  # the frames that a model may see, if not the whole video
    span: Span | None = None  # the true one, if known
    truth: Tube | None = None  # if the true boxes are known too
    width: int | None = None  # of the video, where the dataset states it
    height: int | None = None
    frames: int | None = None
    form: str = ""  # in VidSTG, `declarative` or `interrogative`
    fps: float | None = None


def by_segment(queries: Iterable[Query], frames: int) -> dict[Span, list[Query]]:
    """One video's queries, by the frames that they may see. None see beyond its end."""
    grouped: dict[Span, list[Query]] = {}
    for query in queries:
        start, end = query.segment or (0, frames)
        if start < frames:
            grouped.setdefault((start, min(end, frames)), []).append(query)
    return grouped


@dataclass(frozen=True)
class Answers:
    """One model's tubes for one video, as flat arrays. A query may have none."""

    ids: list[str]
    sentences: list[str]
    spans: Ints
    scores: Floats
    tracks: Ints
    ends: Ints  # of each tube in `frames` and `boxes`
    frames: Ints
    boxes: Floats
    is_submission: bool  # scored as it is; other tubes are made valid first
    alone: list[str]  # the queries of a fusion that only one source answered

    @classmethod
    def of(
        cls,
        queries: Sequence[tuple[str, str]],
        tubes: Mapping[str, Tube],
        is_submission: bool = False,
        alone: Sequence[str] = (),
    ) -> "Answers":
        """`queries` are ids and sentences."""
        answered = {key: sentence for key, sentence in queries if key in tubes}
        found = [tubes[key] for key in answered]
        return cls(
            ids=list(answered),
            sentences=list(answered.values()),
            spans=np.array([tube.span for tube in found], np.int64).reshape(-1, 2),
            scores=np.array([tube.score for tube in found], float),
            tracks=np.array([tube.track for tube in found], np.int64),
            ends=np.cumsum([len(tube.frames) for tube in found], dtype=np.int64),
            frames=np.concatenate([np.zeros(0, np.int64), *(tube.frames for tube in found)]),
            boxes=np.concatenate([np.zeros((0, 4)), *(tube.boxes for tube in found)]),
            is_submission=is_submission,
            alone=list(alone),
        )

    def tubes(self) -> dict[str, Tube]:
        starts, spans = [0, *self.ends], self.spans.tolist()
        return {
            key: Tube(
                (spans[row][0], spans[row][1]),
                self.frames[starts[row] : starts[row + 1]],
                self.boxes[starts[row] : starts[row + 1]],
                float(self.scores[row]),
                int(self.tracks[row]),
            )
            for row, key in enumerate(self.ids)
        }
