import json

import pytest

from vidrel import config
from vidrel.core.errors import RunError, VideoError
from vidrel.datasets.annotations import read_annotation
from vidrel.datasets.benchmarks import find_benchmark
from vidrel.datasets.vocabulary import read_vocabulary, standard_vocabulary

from support import SHARED, annotation, needs_shared


def settings(**dataset):
    return config.load_settings({"dataset": dataset})


def read(tmp_path, content):
    (tmp_path / "v.json").write_text(json.dumps(content), encoding="utf-8-sig")
    return read_annotation(tmp_path / "v.json", standard_vocabulary("vidvrd"))


def test_an_annotation_is_converted_once(tmp_path):
    found = read(tmp_path, annotation())
    assert (found.video_facts, found.tracks.ids.tolist()) == ((640, 480, 12), [2, 7])
    assert found.tracks[0].boxes[0].tolist() == [0, 0, 10, 10]
    assert found.instances().triplets == [("dog", "chase", "ball")]


@pytest.mark.parametrize(
    ("key", "change", "problem"),
    [
        ("subject/objects", {"category": "yak"}, "'yak' is not in the dataset's splits"),
        ("relation_instances", {"predicate": "hug"}, "'hug' is not in the dataset's splits"),
        ("relation_instances", {"end_fid": 11}, "does not have a box"),
        ("relation_instances", {"end_fid": 0}, "does not have a box"),
        ("relation_instances", {"object_tid": 3}, "track 3"),
        ("relation_instances", {"begin_fid": None}, "begin_fid"),
    ],
)
def test_a_bad_record_is_named(tmp_path, key, change, problem):
    content = annotation()
    content[key][0].update(change)
    with pytest.raises(VideoError, match=rf"v\.json, \['{key}'\]\[0\].*{problem}"):
        read(tmp_path, content)


@needs_shared
@pytest.mark.parametrize(("name", "train", "test"), [("vidvrd", 800, 200), ("vidor", 0, 3)])
def test_the_real_annotations_and_splits(name, train, test):
    benchmark = find_benchmark(settings(name=name, root=SHARED / name))
    assert benchmark.vocabulary == read_vocabulary(SHARED / name / "splits.json")
    assert {part: len(files) for part, files in benchmark.annotations.items()} == {
        "train": train,
        "test": test,
    }
    for files in benchmark.annotations.values():
        for path in files.values():
            relations = json.loads(path.read_bytes())["relation_instances"]
            assert len(read_annotation(path, benchmark.vocabulary).instances()) == len(relations)


def test_videos_lie_in_the_annotations_subfolders_and_can_be_limited(tmp_path):
    for name in ("training/0001/11", "validation/0002/21", "validation/0002/32"):
        (tmp_path / "annotation" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"annotation/{name}.json").touch()
    benchmark = find_benchmark(settings(name="vidor", root=tmp_path, videos="?1"))
    assert benchmark.videos == {
        "11": tmp_path / "video/0001/11.mp4",
        "21": tmp_path / "video/0002/21.mp4",
    }
    with pytest.raises(RunError, match="matches 99"):
        find_benchmark(settings(name="vidor", root=tmp_path, videos="21,99"))
