"""Works out which videos a run is about. The working directory is the results folder."""

from pathlib import Path

from vidrel.config import Settings
from vidrel.core.errors import RunError
from vidrel.datasets.benchmarks import Benchmark, find_benchmark
from vidrel.stages.demo import DEMO
from vidrel.stages.plan import DONE, MOT, PLAN, STATE, Plan, read_output
from vidrel.store.collection import Video, grow, load_collection, save_collection
from vidrel.store.digests import code_digest, stat_signature

COLLECTION = STATE / "collection.json"
TOY_OUTPUT = f"{DONE}/toy.json"


def make_plan(settings: Settings) -> Plan:
    if tracks := settings.dataset.tracks:
        _check_imported(tracks)
    known, benchmark = load_collection(COLLECTION), None
    if not settings.dataset.name:
        videos = grow(known, settings.videos, Path.cwd()) or [DEMO]
    elif known:
        raise RunError(f"{Path.cwd()} holds your own videos. Give the dataset another folder.")
    else:
        benchmark = find_benchmark(settings.dataset)
        videos = _benchmark_videos(settings, benchmark)
    generations = read_output(PLAN)["generations"] if PLAN.exists() else {}
    return Plan(settings, videos, benchmark, generations)


def save_plan(plan: Plan) -> None:
    """A benchmark's videos and the demo's are not added to the collection."""
    if not plan.benchmark:
        save_collection(COLLECTION, [video for video in plan.videos if video != DEMO])
    plan.save()


def generated_inputs(plan: Plan) -> list[str]:
    """The outputs of the rules that make this run's videos."""
    if plan.settings.dataset.name == "toy":
        return [TOY_OUTPUT]
    return [DEMO.path] if plan.videos == [DEMO] else []


def toy_stamp() -> str:
    return code_digest("vidrel.datasets.toy")


def _benchmark_videos(settings: Settings, benchmark: Benchmark) -> list[Video]:
    """A missing file stays in: it fails, and is named."""
    parts = benchmark.annotations
    if settings.trains and not parts["train"]:
        raise RunError(
            f"{settings.dataset.root} has no training annotations among the chosen videos."
        )
    chosen = {
        v: path for v, path in benchmark.videos.items() if settings.trains or v in parts["test"]
    }
    if settings.dataset.name == "toy":
        stamp = toy_stamp()
        return [Video(video, str(path), stamp, generated=True) for video, path in chosen.items()]
    return [
        Video(v, str(path), stat_signature(path) if path.exists() else "")
        for v, path in chosen.items()
    ]


def _check_imported(tracks: Path) -> None:
    if not tracks.exists():
        raise RunError(f"dataset.tracks: {tracks} does not exist.")
    source, exported = tracks.resolve(), MOT.resolve()
    if source.is_relative_to(exported) or exported.is_relative_to(source):
        raise RunError(
            f"dataset.tracks: {tracks} overlaps {exported}, which every run writes anew. "
            "Copy the tracks to a folder of their own."
        )
