"""Batches that fill across videos, prepared while the model works on the one before."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import torch

from vidrel.core.errors import VideoError

Key = TypeVar("Key")
Item = TypeVar("Item")
Output = TypeVar("Output")

log = logging.getLogger(__name__)


@dataclass
class _Source(Generic[Key]):
    key: Key
    outputs: list[Any] = field(default_factory=list)
    error: VideoError | None = None


def map_batched(
    infer: Callable[[list[Item]], Iterable[Output]],
    sources: Iterable[tuple[Key, Iterable[Item]]],
    batch_size: int,
) -> Iterator[tuple[Key, list[Output] | VideoError]]:
    """Each source's outputs, or its fault, in order and as soon as they are complete."""
    at_once = batch_size
    for batch, finished in prefetched(_batches(sources, batch_size)):
        while batch:
            part = batch[:at_once]
            try:
                with torch.inference_mode():
                    outputs = infer([item for _, item in part])
            except torch.OutOfMemoryError:
                if len(part) == 1:
                    raise
                at_once = len(part) // 2
                log.warning("out of memory; going on with batches of %d", at_once)
                continue
            for (source, _), output in zip(part, outputs, strict=True):
                source.outputs.append(output)
            batch = batch[len(part) :]
        for source in finished:
            yield source.key, source.error or source.outputs


def _batches(
    sources: Iterable[tuple[Key, Iterable[Item]]], size: int
) -> Iterator[tuple[Sequence[tuple[_Source[Key], Item]], list[_Source[Key]]]]:
    """Each batch, with the sources that have nothing left after it."""
    batch: list[tuple[_Source[Key], Item]] = []
    finished: list[_Source[Key]] = []
    for key, items in sources:
        source = _Source(key)
        try:
            for item in items:
                if len(batch) == size:
                    yield batch, finished
                    batch, finished = [], []
                batch.append((source, item))
        except VideoError as error:
            source.error = error
        finished.append(source)
    yield batch, finished


def prefetched(values: Iterator[Item]) -> Iterator[Item]:
    """Each value is made in another thread while the one before it is used."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, values, None)
        while (value := pending.result()) is not None:
            pending = pool.submit(next, values, None)
            yield value
