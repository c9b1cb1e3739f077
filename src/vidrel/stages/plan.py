"""One run's settings, videos and shards: made by the Snakefile, saved, and read by every job.

Snakemake does not notice new code or a video replaced by an older one, so videos are not its
inputs. Each job has one parameter instead, its *stamp*: a digest of all that could change it.
All paths are relative to the results folder, which is the working directory.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from vidrel.config import Settings
from vidrel.stages.graph import TABLE_SOURCES, TABLE_TARGETS, Stage, stage_graph
from vidrel.store.atomic import write_json
from vidrel.store.cache import Cache
from vidrel.store.collection import Video
from vidrel.store.digests import code_digest, digest

STATE = Path(".vidrel")
PLAN = STATE / "plan.json"
# Inside .snakemake, so that outputs are lost together with Snakemake's record of their stamps.
DONE = Path(".snakemake/done")
REPORT = Path("report/index.html")
SHARDS_UP_TO = ((100, 1), (1_000, 8), (10_000, 64))
MOST_SHARDS = 256


def shard_output(stage: str, shard: object) -> str:
    return f"{DONE}/{stage}/{shard}.json"


def weights_output(role: str) -> str:
    return f"{DONE}/weights/{role}.json"


def tables_output(target: str) -> str:
    return f"{DONE}/tables/{target}.json"


@dataclass(frozen=True)
class Plan:
    settings: Settings
    videos: list[Video]
    generations: dict[str, str]  # part of a stage's fingerprint; --forcerun draws a new one

    @classmethod
    def load(cls) -> "Plan":
        saved = json.loads(PLAN.read_bytes())
        videos = [Video(**video) for video in saved["videos"]]
        return cls(Settings.model_validate(saved["settings"]), videos, saved["generations"])

    def save(self) -> None:
        settings = json.loads(json.dumps(self.settings.model_dump(exclude={"videos"}), default=str))
        videos = [asdict(video) for video in self.videos]
        write_json(PLAN, {"settings": settings, "videos": videos, "generations": self.generations})

    @cached_property
    def stages(self) -> dict[str, Stage]:
        return stage_graph(self.settings)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.settings.cache.dir or Path("cache"))

    @cached_property
    def shards(self) -> dict[str, list[Video]]:
        """The videos whose files are there. Adding one moves no other, until the count steps up."""
        videos = [video for video in self.videos if video.present]
        fitting = (count for limit, count in SHARDS_UP_TO if len(videos) <= limit)
        count = self.settings.runtime.shards or next(fitting, MOST_SHARDS)
        shards: dict[str, list[Video]] = {}
        for video in videos:
            shards.setdefault(str(int(digest(video.id), 16) % count), []).append(video)
        return shards

    def fingerprint(self, name: str) -> str:
        """Of a stage's own code and settings."""
        stage = self.stages[name]
        code = code_digest(f"vidrel.stages.{stage.module}")
        return digest(code, stage.settings, self.generations.get(name))

    def upstream(self, names: Iterable[str]) -> list[str]:
        """These stages and all they rest on, in order, leaving out those that are off."""
        wanted = set(names)
        for name, stage in reversed(self.stages.items()):
            wanted.update(stage.needs if name in wanted else ())
        return [name for name in self.stages if name in wanted]

    def table_stages(self, target: str) -> list[str]:
        return self.upstream(TABLE_SOURCES[table] for table in TABLE_TARGETS[target])
