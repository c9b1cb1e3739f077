"""The cached stages: what each reads, and everything that can change its result."""

from dataclasses import dataclass

from vidrel.config import Settings


@dataclass(frozen=True)
class Stage:
    module: str  # in vidrel.stages
    needs: tuple[str, ...]  # a stage that opens the video needs `hash`
    settings: object = None
    models: tuple[str, ...] = ()
    reads_outside: bool = False  # its module's `own_inputs` fingerprints what it reads there


def stage_graph(settings: Settings) -> dict[str, Stage]:
    """Only the stages that these settings use, each after those it needs."""
    s = settings
    precision = s.runtime.precision
    prompts = s.objects if s.detect.kind == "open-vocabulary" else None
    detect = s.detect.model_dump(exclude={"model"}), prompts, precision
    caption = s.caption.model_dump(exclude={"model"}), precision
    relate = s.relate.model_dump(), s.predicates, precision
    labelled = ("track", "regions", "embed")
    stages = {
        "hash": Stage("hash", (), reads_outside=True),
        "sample": Stage("sample", ("hash",), s.sample.model_dump()),
        "detect": Stage("detect", ("hash", "sample"), detect, ("detect",)),
        "track": Stage("track", ("sample", "detect"), s.track.model_dump()),
        "regions": Stage("regions", ("sample", "track"), s.regions.model_dump()),
        "embed": Stage("embed", ("hash", "sample", "regions"), precision, ("clip",)),
        "caption": Stage("caption", ("hash", "sample", "regions"), caption, ("caption", "clip")),
        "label": Stage("label", labelled, (s.objects, not s.dataset.tracks, precision), ("clip",)),
        "relate": Stage("relate", ("sample", *labelled, "label"), relate, ("clip",)),
        "stills": Stage("stills", ("hash", "sample", "regions")),
    }
    if s.dataset.tracks:
        stages["track"] = Stage("import_tracks", ("sample",), s.track.max_gap_s, reads_outside=True)
        del stages["detect"]
    if not s.caption.enabled:
        del stages["caption"]
    return stages


def model_names(settings: Settings) -> dict[str, str]:
    return {role: getattr(settings, role).model for role in ("detect", "clip", "caption")}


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
