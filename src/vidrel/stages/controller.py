"""What the rules ask for: their inputs and stamps, and the start of a run."""

import fcntl
import json
import logging
import os
import shlex
import sys
import uuid
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from vidrel.config import Settings, load_settings, read_config
from vidrel.core.errors import RunError
from vidrel.stages.demo import DEMO
from vidrel.stages.graph import model_names
from vidrel.stages.plan import DONE, PLAN, STATE, Plan, shard_output, tables_output, weights_output
from vidrel.store.collection import grow, load_collection, save_collection
from vidrel.store.digests import code_digest, digest, files_under, stat_signature

COLLECTION = STATE / "collection.json"
# glibc otherwise hands every large tensor back to the system, which costs a model 5-15%.
KEEP_MEMORY = f"MALLOC_MMAP_THRESHOLD_={2**30} MALLOC_TRIM_THRESHOLD_={2**31}"


def job(words: str) -> str:
    """A rule's command. `exec` makes Snakemake the parent, so the job can tell if it is killed."""
    python = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
    return f"{KEEP_MEMORY} exec {python} -m vidrel.stages {words}"


def workflow_settings(defaults: Path, overrides: Mapping[str, Any]) -> Settings:
    try:
        return load_settings(read_config(defaults), overrides)
    except RunError as error:
        raise SystemExit(f"vidrel: {error}") from None


class Controller:
    def __init__(self, settings: Settings, workflow: Any) -> None:
        """Call it in the results folder."""
        self._workflow = workflow
        try:
            # Jobs on a cluster read the Snakefile again, and must not plan afresh.
            self.plan = _plan(settings) if workflow.is_main_process else Plan.load()
            self._cache_identity = self.plan.cache.identity()
            _forget_deleted_outputs()
        except (RunError, OSError) as error:
            raise SystemExit(f"vidrel: {error}") from None

    def start(self) -> None:
        """The system drops this lock when its holder dies, so nothing ever needs unlocking."""
        STATE.mkdir(exist_ok=True)
        self._lock = (STATE / "lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SystemExit(f"vidrel: another run is working in {Path.cwd()}.") from None
        save_collection(COLLECTION, [video for video in self.plan.videos if video != DEMO])
        self.plan.save()
        logger.addFilter(_is_news)

    def outputs(self, *stages: str) -> list[str]:
        """With all upstream ones: else a failed job and a repeat could leave stale results."""
        names = self.plan.upstream(stages)
        return [shard_output(name, shard) for name in names for shard in self.plan.shards]

    def shard_inputs(self, wildcards: Any) -> list[str]:
        stage = self.plan.stages[wildcards.stage]
        inputs = [shard_output(name, wildcards.shard) for name in stage.needs]
        if DEMO in self.plan.videos and (wildcards.stage == "hash" or "hash" in stage.needs):
            inputs.append(DEMO.path)
        return inputs + [weights_output(role) for role in stage.models]

    def shard_stamp(self, wildcards: Any) -> str:
        videos = self.plan.shards[wildcards.shard]
        files = [(video.id, video.path, video.signature) for video in videos]
        return digest(self._stage_stamps[wildcards.stage], files)

    def weights_stamp(self, wildcards: Any) -> str:
        return self._model_stamp(wildcards.role)

    def tables_inputs(self, wildcards: Any) -> list[str]:
        return self.outputs(*self.plan.table_stages(wildcards.target))

    def tables_files(self, target: str) -> list[str]:
        return [*self.outputs(*self.plan.table_stages(target)), tables_output(target)]

    def final_stamp(self, wildcards: Any) -> str:
        """For the steps that see the whole collection."""
        stages = self.plan.table_stages(wildcards.get("target", "tables"))
        code = [code_digest(f"vidrel.stages.{name}") for name in ("tables", "report")]
        videos = [(v.id, v.path, v.signature, v.present) for v in self.plan.videos]
        templates = _files_stamp(Path(__file__).parents[1] / "report" / "templates")
        return digest([self._stage_stamps[name] for name in stages], code, videos, templates)

    @cached_property
    def _stage_stamps(self) -> dict[str, str]:
        # Snakemake tells what is forced only when it builds the DAG, and first asks for these.
        for name in _forced(self._workflow, self.plan.stages):
            self.plan.generations[name] = uuid.uuid4().hex
        stamps: dict[str, str] = {}
        for name, stage in self.plan.stages.items():
            tracks = self.plan.settings.dataset.tracks
            stamps[name] = digest(
                self._cache_identity,
                self.plan.fingerprint(name),
                [self._model_stamp(role) for role in stage.models],
                [stamps[need] for need in stage.needs],
                _files_stamp(tracks) if tracks and name == "track" else None,
            )
        return stamps

    def _model_stamp(self, role: str) -> str:
        name = model_names(self.plan.settings)[role]
        return digest(name, _files_stamp(Path(name)) if Path(name).is_absolute() else None)


def _plan(settings: Settings) -> Plan:
    if settings.dataset.tracks and not settings.dataset.tracks.exists():
        raise RunError(f"dataset.tracks: {settings.dataset.tracks} does not exist.")
    videos = grow(load_collection(COLLECTION), settings.videos, Path.cwd())
    generations = json.loads(PLAN.read_bytes())["generations"] if PLAN.exists() else {}
    return Plan(settings, videos or [DEMO], generations)


def _forced(workflow: Any, stages: Iterable[str]) -> list[str]:
    """A forced rule alone would only find its results in the cache."""
    dag = workflow.dag_settings
    rules = {*dag.forcerun, *(dag.targets if dag.forcetargets else ())}
    return [name for name in stages if dag.forceall or rules & {name, f"{name}_shard"}]


def _is_news(record: logging.LogRecord) -> bool:
    """Jobs report on themselves, and Snakemake's `--quiet rules` would hide their errors too."""
    routine = str(getattr(record, "event", "")) in (
        "job_info",
        "job_started",
        "job_finished",
        "progress",
    )
    return logger.isEnabledFor(logging.DEBUG) or not (routine or "Select jobs" in str(record.msg))


def _forget_deleted_outputs() -> None:
    """Tables and the report are not Snakemake's outputs, which it deletes before each job."""
    for done in [*DONE.glob("tables/*.json"), *DONE.glob("report.json")]:
        if not all(map(os.path.exists, json.loads(done.read_bytes()))):
            done.unlink()


def _files_stamp(path: Path) -> list[tuple[str, str]]:
    return [(str(file), stat_signature(file)) for file in files_under(path) if file.exists()]
