"""Trains one relation model on a benchmark's cached features, unless the cache has its weights."""

import fcntl
import logging
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pandas as pd
import torch

from vidrel import config
from vidrel.core.relations import Relations
from vidrel.encoders.clip import Clip
from vidrel.relations.examples import Examples
from vidrel.relations.learned import NETWORKS, LearnedModel, RelationProblem
from vidrel.relations.scene import Scene
from vidrel.runtime.device import Device
from vidrel.runtime.training import train
from vidrel.runtime.weights import Weights
from vidrel.stages.job import Task, planned_weights, read_tasks, weights_on_disk
from vidrel.stages.plan import Plan, finish, weights_output
from vidrel.stages.scenes import read_scene
from vidrel.store.atomic import replacing, write_text
from vidrel.store.digests import digest, file_digest

WEIGHTS, CURVES, CHECKPOINT = "weights.safetensors", "curves.csv", "checkpoint.pt"

log = logging.getLogger(__name__)


def run(plan: Plan, name: str) -> None:
    model = name.partition("@")[2]
    tasks = [
        task for task in read_tasks(plan, plan.steps[name].needs) if plan.takes(name, task.video)
    ]
    tasks.sort(key=lambda task: digest(task.video.id))  # the first ones are held out
    for task in tasks:
        if task.error:
            log.warning("skipped %s: %s", task.video.id, task.error)
    tasks = [task for task in tasks if not task.error]
    if tested := [task.video.id for task in tasks if task.video.id in plan.annotations("test")]:
        log.warning("%d training videos, such as %s, are test videos too", len(tested), tested[0])

    inputs = [[entry.digest for entry in task.inputs.values()] for task in tasks]
    key = digest(plan.fingerprint(name), planned_weights("clip").digest, inputs)
    folder = plan.cache.root / "train" / key
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:  # equal variants and other runs share the checkpoint
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (is_cached := (folder / WEIGHTS).exists()):
            _train(plan, name, tasks, folder)
    log.info("%d computed, %d cached", not is_cached, is_cached)

    copies = {
        Path("models", f"{model}.safetensors"): WEIGHTS,
        Path("models", f"{model}.curves.csv"): CURVES,
    }
    for path, source in copies.items():
        with replacing(path) as draft:
            shutil.copyfile(folder / source, draft)
    weights = Weights(model, str(next(iter(copies))), file_digest(folder / WEIGHTS))
    finish(weights_output(name), copies, weights=asdict(weights), videos=len(tasks))


def _train(plan: Plan, name: str, tasks: list[Task], folder: Path) -> None:
    how, device = plan.steps[name].settings, Device.choose(plan.settings.runtime)
    settings = config.Train(**how["train"])
    clip = Clip(weights_on_disk("clip"), device, text_only=True)
    torch.manual_seed(settings.seed)
    model = LearnedModel(NETWORKS[how["model"]](clip, how).to(device.name), device)

    videos = [partial(_load, task) for task in tasks]
    held_out = int(settings.held_out * len(videos))
    log.info("%d videos to train on, %d held out", len(videos) - held_out, held_out)
    examples = Examples(how["objects"], how["predicates"], model.network, device.name)
    problem = RelationProblem(
        model, examples, videos[held_out:], videos[:held_out], settings.batch_size
    )
    curves = train(model.network, problem, settings, device, folder / CHECKPOINT)

    write_text(
        folder / CURVES,
        pd.DataFrame(curves, columns=None if curves else ["epoch"]).to_csv(index=False),
    )
    card = {key: how[key] for key in ("model", "train", "objects", "predicates")}
    model.save(folder / WEIGHTS, clip, regions=plan.settings.regions.model_dump(), **card)
    (folder / CHECKPOINT).unlink(missing_ok=True)


def _load(task: Task) -> tuple[Scene, Relations]:
    return read_scene(task), task.read("truth", Relations)
