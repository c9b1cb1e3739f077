"""Runs one stage over one shard: what the cache lacks is computed, a video at a time."""

import importlib
import logging
import sys
from dataclasses import asdict
from pathlib import Path
from types import ModuleType

from tqdm import tqdm

from vidrel.core.errors import VideoError
from vidrel.stages.demo import DEMO
from vidrel.stages.graph import Stage
from vidrel.stages.job import Job, Task, read_tasks, read_weights
from vidrel.stages.plan import Plan, shard_output
from vidrel.store.atomic import write_json
from vidrel.store.cache import Entry
from vidrel.store.collection import readable
from vidrel.store.digests import digest, stat_signature

log = logging.getLogger(__name__)


def run_shard(plan: Plan, name: str, shard: str) -> None:
    stage = plan.stages[name]
    tasks = read_tasks(plan.shards[shard], shard, stage.needs, plan.cache)
    keys = _keys(plan, name, [task for task in tasks if not task.error])
    entries = {task: plan.cache.find(name, key) for task, key in keys.items()}
    missing = [task for task, entry in entries.items() if entry is None]
    if missing:
        entries |= _compute(plan, name, {task: keys[task] for task in missing})
    log.info("%d computed, %d cached", len(missing), len(keys) - len(missing))
    done = {task.video.id: asdict(entries.get(task) or Entry(error=task.error)) for task in tasks}
    write_json(Path(shard_output(name, shard)), done)


def _keys(plan: Plan, name: str, tasks: list[Task]) -> dict[Task, str]:
    stage = plan.stages[name]
    shared = plan.fingerprint(name), [read_weights(role).digest for role in stage.models]
    own = _module(stage).own_inputs(plan, tasks) if stage.reads_outside else [None] * len(tasks)
    return {
        task: digest(shared, [entry.digest for entry in task.inputs.values()], extra)
        for task, extra in zip(tasks, own, strict=True)
    }


def _compute(plan: Plan, name: str, keys: dict[Task, str]) -> dict[Task, Entry]:
    stage = plan.stages[name]
    compute = _module(stage).compute
    opens_video = name == "hash" or "hash" in stage.needs
    entries = {}
    with _Progress(name, len(keys)) as progress:
        for task, result in compute(Job(plan, list(keys), progress.advance)):
            if isinstance(result, VideoError):
                log.warning("%s: %s", readable(task.video.path), result)
                result = Entry(error=readable(str(result)))
            if opens_video and (problem := _source_problem(task)):
                entries[task] = Entry(error=problem)  # says nothing of the content: not cached
            elif isinstance(result, Entry):
                entries[task] = plan.cache.note(name, keys[task], result)
            else:
                entries[task] = plan.cache.add(name, keys[task], result)
            progress.advance(len(entries) - progress.n)
    return entries


def _module(stage: Stage) -> ModuleType:
    """Imported late, so that a shard with nothing to do never loads torch."""
    return importlib.import_module(f"vidrel.stages.{stage.module}")


def _source_problem(task: Task) -> str:
    try:
        unchanged = task.video == DEMO or task.video.signature == stat_signature(task.path)
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return "" if unchanged else "changed while it was being read; run again"


class _Progress(tqdm):
    def __init__(self, name: str, videos: int) -> None:
        super().__init__(
            total=videos,
            desc=f"[{name}]",
            bar_format="{desc} {percentage:3.0f}% |{bar:20}| {elapsed}, about {remaining} left",
            delay=2,
            miniters=0,
            smoothing=0.05,
            mininterval=0.5 if sys.stderr.isatty() else 10,
        )

    def advance(self, videos: float) -> None:
        self.update(max(0, min(videos, (self.total or 0) - self.n)))
