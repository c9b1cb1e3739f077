"""Sentences about videos, and the tubes that answer them."""

from dataclasses import dataclass

from vidrel.core.arrays import Floats, Ints

Span = tuple[int, int]  # frames, half-open


@dataclass(frozen=True)
class Tube:
    """When something happens, and where the object is."""

    span: Span
    frames: Ints  # those with a box: increasing, maybe sparse or beyond the span
    boxes: Floats
    score: float = 1.0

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
