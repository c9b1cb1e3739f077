"""Where a dataset's makers put its annotations and videos."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import BaseModel

from vidrel import config
from vidrel.core.errors import RunError
from vidrel.datasets.vocabulary import Vocabulary, read_vocabulary, standard_vocabulary
from vidrel.store.digests import files_under

TOY_ROOT = Path("toy")  # in the results folder


@dataclass(frozen=True)
class Layout:
    train: str
    test: str
    videos: str  # with the same subfolders as the annotations


VIDVRD = Layout("train", "test", "videos")
LAYOUTS = {
    "vidvrd": VIDVRD,
    "vidor": Layout("annotation/training", "annotation/validation", "video"),
    "toy": VIDVRD,
}


class Benchmark(BaseModel):
    vocabulary: Vocabulary
    annotations: dict[str, dict[str, Path]]  # by part, train or test, and then by video
    videos: dict[str, Path]


def find_benchmark(settings: config.Dataset) -> Benchmark:
    """The folder decides a video's part: most of VidVRD's test ids contain `_train_`."""
    assert settings.name
    layout, root = LAYOUTS[settings.name], settings.root or TOY_ROOT
    folders = {"train": root / layout.train, "test": root / layout.test}
    if settings.name == "toy":  # it is planned before it is generated
        from vidrel.datasets import toy

        found = {part: {v: folders[part] / f"{v}.json" for v in toy.IDS[part]} for part in folders}
        vocabulary = toy.VOCABULARY
    else:
        found = {part: annotation_files(folder) for part, folder in folders.items()}
        vocabulary = standard_vocabulary(settings.name)

    for pattern in settings.videos:
        if not any(fnmatchcase(video, pattern) for files in found.values() for video in files):
            raise RunError(f"dataset.videos: no annotation in {root} matches {pattern}.")
    patterns = settings.videos or ["*"]
    chosen = {
        part: {v: path for v, path in files.items() if any(fnmatchcase(v, p) for p in patterns)}
        for part, files in found.items()
    }
    if not chosen["test"]:
        raise RunError(f"There are no annotations to test on in {folders['test']}.")
    videos = {
        video: root / layout.videos / path.relative_to(folders[part]).with_suffix(".mp4")
        for part, files in chosen.items()
        for video, path in files.items()
    }
    vocabulary = read_vocabulary(settings.splits) if settings.splits else vocabulary
    return Benchmark(vocabulary=vocabulary, annotations=chosen, videos=videos)


def annotation_files(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in files_under(folder) if folder.is_dir() else []:
        if path.suffix.lower() == ".json" and files.setdefault(path.stem, path) != path:
            raise RunError(f"{files[path.stem]} and {path} annotate the same video.")
    return files
