"""What a stage's `compute` is given."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from vidrel.config import Settings
from vidrel.core.errors import VideoError
from vidrel.runtime.weights import Weights, fetch_weights
from vidrel.stages.plan import Plan, shard_output, weights_output
from vidrel.store.cache import Cache, DamagedEntry, Entry
from vidrel.store.collection import Video
from vidrel.store.records import Record

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Task:
    """One video, and the results of earlier stages for it."""

    video: Video
    shard: str
    inputs: dict[str, Entry]
    cache: Cache

    @property
    def path(self) -> Path:
        return Path(self.video.path).absolute()

    @property
    def error(self) -> str:
        return next((entry.error for entry in self.inputs.values() if entry.error), "")

    def read(self, stage: str, kind: type[Record]) -> Record:
        try:
            return self.cache.read(self.inputs[stage], kind)
        except DamagedEntry:
            Path(shard_output(stage, self.shard)).unlink(missing_ok=True)  # so that it runs again
            raise


Outcomes = Iterator[tuple[Task, object]]  # a record, or a VideoError


@dataclass(frozen=True)
class Job:
    """The videos of one shard that the cache lacks."""

    plan: Plan
    tasks: list[Task]
    advance: Callable[[float], object]  # by a share of one video

    @property
    def settings(self) -> Settings:
        return self.plan.settings

    def weights(self, role: str) -> Weights:
        weights = read_weights(role)
        if not Path(weights.folder).exists() and fetch_weights(weights.name) != weights:
            Path(weights_output(role)).unlink()
            raise DamagedEntry(f"The model {weights.name} has changed. Run the same command again.")
        return weights

    def each(self, compute: Callable[[Task], object]) -> Outcomes:
        for task in self.tasks:
            try:
                yield task, compute(task)
            except VideoError as error:
                yield task, error

    def metered(self, items: Iterable[Item], count: int) -> Iterator[Item]:
        """One video's items, moving the progress bar as they are taken."""
        for item in items:
            yield item
            self.advance(1 / count)


def read_weights(role: str) -> Weights:
    return Weights(**json.loads(Path(weights_output(role)).read_bytes()))


def read_tasks(videos: list[Video], shard: str, stages: Iterable[str], cache: Cache) -> list[Task]:
    done = {name: json.loads(Path(shard_output(name, shard)).read_bytes()) for name in stages}
    return [
        Task(video, shard, {name: Entry(**done[name][video.id]) for name in done}, cache)
        for video in videos
    ]
