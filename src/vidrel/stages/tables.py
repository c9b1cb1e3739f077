"""Writes the tables of the whole collection, and each video's tracks as MOTChallenge text."""

import json
import logging
from pathlib import Path

import pyarrow as pa

from vidrel.datasets.mot import mot_text
from vidrel.stages.graph import TABLE_SOURCES, TABLE_TARGETS
from vidrel.stages.job import Task, read_tasks
from vidrel.stages.plan import STATE, Plan, tables_output
from vidrel.stages.rows import ROWS, track_set
from vidrel.store.atomic import write_json, write_text
from vidrel.store.collection import Video, readable
from vidrel.store.digests import code_digest, digest
from vidrel.store.kept import Kept
from vidrel.store.tables import SCHEMAS, write_table

KEPT = STATE / "kept"
CURRENT = STATE / "current.json"  # for each video in the tables, the folder of its rows
MOT_SOURCES = STATE / "mot.json"  # for each exported file, the rows it was made from

log = logging.getLogger(__name__)


def write_tables(plan: Plan, target: str) -> None:
    for other in TABLE_TARGETS:  # they share files, which are about to change
        Path(tables_output(other)).unlink(missing_ok=True)
    names, stages = ("videos", *TABLE_TARGETS[target]), plan.table_stages(target)
    tasks = {
        task.video.id: task
        for shard, videos in plan.shards.items()
        for task in read_tasks(videos, shard, stages, plan.cache)
    }
    code = code_digest("vidrel.stages.rows")
    current: dict[str, Kept] = {}
    video_rows = []
    for video in plan.videos:
        task = tasks.get(video.id)
        if task and task.error:
            video_rows.append(_located(ROWS["videos"](task, plan.settings), video))
        elif kept := _keep(plan, task, names, code) if task else Kept.fullest(KEPT, video.id):
            current[video.id] = kept
            video_rows.append(_located(kept.read("videos"), video))

    written = [Path(f"{name}.parquet") for name in names if name != "stills"]
    for path in written:
        parts = (kept.read(path.stem) for kept in current.values())
        write_table(path, path.stem, video_rows if path.stem == "videos" else parts)
    write_json(CURRENT, {video: str(kept.folder) for video, kept in current.items()})
    log.info("wrote %s", ", ".join(map(str, written)))
    written += _export_mot(current)
    write_json(Path(tables_output(target)), list(map(str, written)))


def current_rows() -> dict[str, Kept]:
    return {video: Kept(Path(folder)) for video, folder in json.loads(CURRENT.read_bytes()).items()}


def _keep(plan: Plan, task: Task, names: tuple[str, ...], code: str) -> Kept:
    settings = plan.settings
    basis = digest(task.inputs["hash"].digest, task.inputs["track"].digest)
    kept = Kept.on_basis(KEPT, task.video.id, basis)
    constants = code, track_set(settings), settings.caption.model, settings.relate.model
    keys = {}
    for name in reversed(names):  # `videos` last: it marks the rest as whole
        sources = plan.upstream([TABLE_SOURCES.get(name, "regions")])
        keys[name] = digest(constants, [task.inputs[stage].digest for stage in sources])
        if not kept.has(name, keys[name]):
            kept.write(name, keys[name], ROWS[name](task, settings))
    kept.keep_only(keys)
    return kept


def _located(row: pa.Table, video: Video) -> pa.Table:
    place = {"path": readable(Path(video.path).absolute()), "source_exists": video.present}
    return pa.Table.from_pylist([row.to_pylist()[0] | place], SCHEMAS["videos"])


def _export_mot(current: dict[str, Kept]) -> list[Path]:
    before = json.loads(MOT_SOURCES.read_bytes()) if MOT_SOURCES.exists() else {}
    now = {}
    for video, kept in current.items():
        path = Path("mot", f"{video}.txt")
        now[str(path)] = str(kept.files()["tracks"])
        if before.get(str(path)) != now[str(path)] or not path.exists():
            write_text(path, mot_text(kept.read("tracks").to_pandas()))
    for name in before.keys() - now.keys():
        Path(name).unlink(missing_ok=True)
    write_json(MOT_SOURCES, now)
    return list(map(Path, now))
