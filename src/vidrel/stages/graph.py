"""The steps of a run: what each reads, and everything that can change its result.

A step is a stage, or `STAGE@WHICH` where a benchmark runs it for several track sets or models.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vidrel.config import Settings
from vidrel.datasets.vocabulary import Vocabulary

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "weights" / "compositional.safetensors"

# The stage that each table is made from, beside the tracks' labels.
TABLE_SOURCES = {
    "tracks": "label",
    "captions": "caption",
    "relations": "relate",
    "stills": "stills",
}
TABLE_TARGETS = {
    "tracks": ("tracks",),
    "captions": ("tracks", "captions"),
    "relations": ("tracks", "relations"),
    "tables": ("tracks", "captions", "relations", "stills"),
}
# Each task's tracks and labels.
TASKS = {
    "sgdet": ("", "label"),
    "sgcls": ("@annotated", "label@annotated"),
    "predcls": ("@annotated", "label@true"),
}


@dataclass(frozen=True)
class Step:
    module: str  # in vidrel.stages
    needs: tuple[str, ...]  # one that opens the video needs `hash`
    settings: Any = None
    models: tuple[str, ...] = ()  # roles of `model_names`, or steps that train
    part: str = ""  # of a benchmark, train or test; else every video
    reads_outside: bool = False  # its module's `own_inputs` fingerprints what it reads there
    whole: bool = False  # one job for all videos, through its module's `run`


def stage_of(step: str) -> str:
    return step.partition("@")[0]


def is_trained(role: str) -> bool:
    """Whether a step's model comes from a step of this run."""
    return stage_of(role) == "train"


@dataclass
class Graph:
    """Only the steps that the settings use, each after those it needs."""

    settings: Settings
    vocabulary: Vocabulary | None  # of the benchmark, if there is one
    steps: dict[str, Step] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)  # for each stage, the step in the tables

    def __post_init__(self) -> None:
        if self._opens_videos:
            self.steps["hash"] = Step("hash", (), reads_outside=True)
            self.steps["sample"] = Step("sample", ("hash",), self.settings.sample.model_dump())
        else:
            self.steps["sample"] = Step("annotated_timeline", (), reads_outside=True)
        which, label, relate = self._benchmark(self.vocabulary) if self.vocabulary else self._own()
        if self._opens_videos:
            needs, part = ("hash", "sample", f"regions{which}"), self.steps[label].part
            self.steps["stills"] = Step("stills", needs, part=part)
        shown = ["hash", "sample", *self._scene(which, captions=True), label, relate, "stills"]
        self.shown = {stage_of(step): step for step in shown if step in self.steps}

    @property
    def _opens_videos(self) -> bool:
        return self.settings.dataset.open_videos

    def upstream(self, names: list[str]) -> list[str]:
        """These steps and all they rest on, in order."""
        wanted = set(names)
        for name, step in reversed(self.steps.items()):
            wanted.update((*step.needs, *filter(is_trained, step.models)) if name in wanted else ())
        return [name for name in self.steps if name in wanted]

    def of_stage(self, stage: str) -> list[str]:
        return [name for name in self.steps if stage_of(name) == stage]

    def for_tables(self, target: str) -> list[str]:
        """The full run waits for every video's every step, since any of them can fail it."""
        if target == "tables":
            return [name for name, step in self.steps.items() if not step.whole]
        stages = (TABLE_SOURCES[table] for table in TABLE_TARGETS[target])
        return self.upstream([self.shown[stage] for stage in stages if stage in self.shown])

    def _own(self) -> tuple[str, str, str]:
        s = self.settings
        self._found_tracks(s.objects, "")
        self._label(
            "", {"objects": s.objects, "detector": "keep" if s.dataset.tracks else "weigh"}, ""
        )
        wanted = {"predicates": s.predicates, "min_score": s.relate.min_score, "novel": None}
        self._relate("relate", s.relate.model, s, "", "label", wanted, "")
        return "", "label", "relate"

    def _benchmark(self, names: Vocabulary) -> tuple[str, str, str]:
        s = self.settings
        tasks = [task for task in TASKS if task in s.dataset.tasks]
        labels = {"objects": names.objects.all, "detector": "ignore"}
        if "sgdet" in tasks:
            self._found_tracks(names.objects.all, "test")
            if self._opens_videos:
                self._label("", labels, "test")
            else:
                self.steps["label"] = Step("true_labels", ("track",), part="test")
        # This step checks each video against its annotation, whatever the tasks.
        self.steps["track@annotated"] = _annotated_tracks("test")
        if {"sgcls", "predcls"} & {*tasks}:
            self._features("@annotated", self.steps["track@annotated"])
        if "sgcls" in tasks:
            self._label("@annotated", labels, "test")
        if "predcls" in tasks:
            self.steps["label@true"] = Step("true_labels", ("track@annotated",), part="test")
        if s.trains:
            pixels = any(own.reads_pixels for own in s.models().values())
            self._features("@train", _annotated_tracks("train"), pixels)
            self.steps["truth"] = Step("truth", (), part="train", reads_outside=True)

        wanted = {
            "predicates": names.predicates.all,
            "min_score": None,
            "novel": names.predicates.novel,
        }
        for model, own in s.models().items():
            if not s.caption.enabled and own.openvidvrd.aggregation != s.openvidvrd.aggregation:
                continue  # with nothing to aggregate, it would only repeat the main model
            if s.trains:
                self._train(model, own, names)
            for task in tasks:
                self._relate(f"relate@{model}-{task}", model, own, *TASKS[task], wanted, "test")
            needs = ("track@annotated", *(f"relate@{model}-{task}" for task in tasks))
            self.steps[f"evaluate@{model}"] = Step("evaluate", needs, part="test", whole=True)
        return *TASKS[tasks[0]], f"relate@{s.relate.model}-{tasks[0]}"

    def _found_tracks(self, objects: list[str], part: str) -> None:
        s = self.settings
        if s.dataset.tracks:
            track = Step(
                "import_tracks", ("sample",), s.track.max_gap_s, (), part, reads_outside=True
            )
        else:
            detect = s.detect.model_dump(exclude={"model"}) | {
                "prompts": objects if s.detect.kind == "open-vocabulary" else [],
                "precision": s.runtime.precision,
            }
            models = () if s.detect.kind == "colour" else ("detect",)
            self.steps["detect"] = Step("detect", ("hash", "sample"), detect, models, part)
            track = Step("track", ("sample", "detect"), s.track.model_dump(), (), part)
        self._features("", track)

    def _features(self, which: str, track: Step, pixels: bool = True) -> None:
        s, part = self.settings, track.part
        crops, precision = ("hash", "sample", f"regions{which}"), s.runtime.precision
        self.steps |= {
            f"track{which}": track,
            f"regions{which}": Step(
                "regions", ("sample", f"track{which}"), s.regions.model_dump(), (), part
            ),
        }
        if not (pixels and self._opens_videos):
            return
        self.steps[f"embed{which}"] = Step("embed", crops, precision, ("clip",), part)
        if s.caption.enabled and (s.relate.model == "openvidvrd" or which != "@train"):
            caption = s.caption.model_dump(exclude={"model"}), precision
            self.steps[f"caption{which}"] = Step(
                "caption", crops, caption, ("caption", "clip"), part
            )

    def _label(self, which: str, how: dict[str, Any], part: str) -> None:
        how = how | {"precision": self.settings.runtime.precision}
        self.steps[f"label{which}"] = Step(
            "label", self._scene(which, captions=False), how, ("clip",), part
        )

    def _train(self, model: str, own: Settings, names: Vocabulary) -> None:
        network = getattr(own, own.relate.model).model_dump()
        if "aggregation" in network and not own.caption.enabled:
            network["aggregation"] = "none"
        how = {
            "model": own.relate.model,
            "train": own.train.model_dump(),
            "settings": network,
            "objects": sorted(getattr(names.objects, own.train.labels)),
            "predicates": sorted(getattr(names.predicates, own.train.labels)),
            "precision": own.runtime.precision,
        }
        captions = network.get("aggregation", "none") != "none"
        needs = ("sample", *self._scene("@train", captions), "truth")
        self.steps[f"train@{model}"] = Step("train", needs, how, ("clip",), "train", whole=True)

    def _relate(
        self,
        name: str,
        model: str,
        own: Settings,
        which: str,
        label: str,
        wanted: dict[str, Any],
        part: str,
    ) -> None:
        weights = f"train@{model}" if own.trains else "relate"
        how = wanted | {"model": own.relate.model, "precision": own.runtime.precision}
        needs = ("sample", *self._scene(which, own.relate.model == "openvidvrd"), label)
        self.steps[name] = Step("relate", needs, how, ("clip", weights), part)

    def _scene(self, which: str, captions: bool) -> tuple[str, ...]:
        stages = ["track", "regions", "embed"] + ["caption"] * captions
        return tuple(stage + which for stage in stages if stage + which in self.steps)


def _annotated_tracks(part: str) -> Step:
    return Step("annotated_tracks", ("sample",), part=part, reads_outside=True)


def model_names(settings: Settings) -> dict[str, str]:
    names = {role: getattr(settings, role).model for role in ("detect", "clip", "caption")}
    return names | {"relate": str(settings.relate.weights or SHIPPED_WEIGHTS)}
