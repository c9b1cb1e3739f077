"""Training examples from more videos than memory holds."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

Video = TypeVar("Video")
Loaded = TypeVar("Loaded")
Example = TypeVar("Example")

REMEMBERED_BYTES = 2**26


def shuffled_batches(
    videos: Sequence[Video],
    examples_of: Callable[[Video], Sequence[Example]],
    at_once: int,
    size: int,
    random: np.random.Generator,
) -> Iterator[list[Example]]:
    """Examples are mixed among `at_once` videos. The last batch may be short."""
    order, waiting = random.permutation(len(videos)), []
    for start in range(0, len(videos), at_once):
        pool = [
            one for index in order[start : start + at_once] for one in examples_of(videos[index])
        ]
        for index in random.permutation(len(pool)):
            waiting.append(pool[index])
            if len(waiting) == size:
                yield waiting
                waiting = []
        del pool
    if waiting:
        yield waiting


class Remembered(Generic[Video, Loaded]):
    """Keeps the first videos that it loads, so that a small dataset is read only once."""

    def __init__(self, load: Callable[[Video], Loaded], size: Callable[[Loaded], int]) -> None:
        self._load, self._size, self._bytes = load, size, 0
        self._kept: dict[Video, Loaded] = {}

    def __call__(self, video: Video) -> Loaded:
        if video in self._kept:
            return self._kept[video]
        loaded = self._load(video)
        self._bytes += self._size(loaded)
        if self._bytes < REMEMBERED_BYTES:
            self._kept[video] = loaded
        return loaded
