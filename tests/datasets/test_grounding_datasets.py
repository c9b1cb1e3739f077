import json

import pytest

from vidrel.core.errors import RunError
from vidrel.core.tubes import Tube
from vidrel.datasets.grounding_sets import find_grounding_set, read_grounding_annotations
from vidrel.datasets.tube_files import read_tubes
from vidrel.grounding.metrics import span_tiou

from support import SHARED, annotation, needs_shared

LABELS = {"img_num": 500, "st_frame": 3, "bbox": [[-1, 2, 10, 20], [5, 6, 10, 20]]}
V1 = LABELS | {"caption": "He sits.", "width": 640, "height": 360}
V2 = LABELS | {"English": "He sits.", "img_size": [360, 640, 3], "ed_frame": 4}
VIDSTG = {
    "vid": "42",
    "frame_count": 12,
    "width": 640,
    "height": 480,
    "used_segment": {"begin_fid": 1, "end_fid": 11},
    "temporal_gt": {"begin_fid": 2, "end_fid": 5},
    "captions": [{"description": "a dog chases a ball.", "target_id": 7}],
    "questions": [{"description": "what is chased?", "target_id": 2}],
}


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


@pytest.mark.parametrize("record", [V1, V2])
def test_hcstvg_in_our_convention(tmp_path, record):
    (query,) = read_grounding_annotations(save(tmp_path / "a.json", {"1_x.webm": record}))
    assert (query.id, query.video, query.sentence) == ("1_x.webm", "1_x", "He sits.")
    assert (query.width, query.height, query.frames) == (640, 360, 500)
    assert query.span == query.truth.span == (2, 4)
    assert query.truth.frames.tolist() == [2, 3]
    assert query.truth.boxes.tolist() == [[-1, 2, 9, 22], [5, 6, 15, 26]]


@pytest.mark.parametrize("record", ["He sits.", {"English": "He sits.", "img_num": 500}])
def test_a_split_without_labels(tmp_path, record):
    (query,) = read_grounding_annotations(save(tmp_path / "a.json", {"x.mp4": record}))
    assert (query.sentence, query.span, query.truth) == ("He sits.", None, None)


def test_truth_as_the_official_script_takes_it(tmp_path):
    record = {"st_frame": 3, "ed_frame": 3, "bbox": {"3": [1, 2, 3, 4]}}
    (query,) = read_grounding_annotations(save(tmp_path / "a.json", {"x.mp4": record}))
    assert (query.span, query.truth.boxes.tolist()) == ((2, 3), [[1, 2, 3, 4]])


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ({"x": V2 | {"ed_frame": 1}}, r"\['x'\]: the span is reversed"),
        ({"x": V2 | {"bbox": [[0, 0, 1, float("nan")]]}}, r"\['x'\]\['bbox'\]\[0\]\[3\]: .*finite"),
        ({"x": LABELS}, r"\['x'\]\['English'\]: Field required"),
        ([VIDSTG | {"temporal_gt": {"begin_fid": 5, "end_fid": 2}}], r"\[0\]\['temporal_gt'\]"),
        ([], "holds no annotations"),
    ],
)
def test_bad_annotations_are_named(tmp_path, records, message):
    with pytest.raises(RunError, match=f"a.json.*{message}"):
        read_grounding_annotations(save(tmp_path / "a.json", records))


def test_hcstvg_is_found_at_any_depth_and_the_newest_version_wins(tmp_path):
    save(tmp_path / "v1/test.json", {"old.mp4": V1})
    save(tmp_path / "v1/train.json", {"older.mp4": V1})
    val = save(tmp_path / "anno_v2/val_v2.json", {"a.mkv": V2, "lost.mp4": V2})
    test = save(tmp_path / "anno_v2/query_v2.json", {"b.mp4": "He sits."})
    video = save(tmp_path / "video_parts/3/a.mkv", "video")
    save(tmp_path / "converted/a.mp4", "another video")
    found = find_grounding_set("hcstvg", tmp_path)
    assert (found.name, found.annotations) == ("hcstvg2.1", {"val": val, "test": test})
    assert found.videos["a"] == video and not found.videos["lost"].exists()
    assert list(find_grounding_set("hcstvg1", tmp_path, ["test"]).videos) == ["old"]
    with pytest.raises(RunError, match=r"none of val_annotations\.json"):
        find_grounding_set("vidstg", tmp_path)
    save(tmp_path / "other/val_v2.json", {"c.mp4": V2})
    with pytest.raises(RunError, match=r"other/val_v2\.json differ"):
        find_grounding_set("hcstvg", tmp_path)


def test_vidstg_with_and_without_vidor(tmp_path):
    path = save(tmp_path / "annotations/val_annotations.json", [VIDSTG, VIDSTG])
    queries = find_grounding_set("vidstg", tmp_path).queries["val"]
    assert [query.id for query in queries] == ["42-0-q0", "42-0-c0", "42-1-q0", "42-1-c0"]
    assert {(q.segment, q.span, q.truth) for q in queries} == {((1, 12), (2, 5), None)}

    vidor = annotation()
    for frame in vidor["trajectories"]:
        frame[0]["bbox"] = {"xmin": 1, "ymin": 2, "xmax": 30, "ymax": 40}
    save(tmp_path / "training/0001/42.json", vidor)
    ball, dog = (q.truth for q in read_grounding_annotations(path, tmp_path)[:2])
    assert dog.frames.tolist() == [2, 3, 4]
    assert (dog.boxes[0].tolist(), ball.boxes[0].tolist()) == ([1, 2, 30, 40], [0, 0, 9, 9])

    for change, message in (
        ({"vid": "43"}, r"43\.json is missing"),
        ({"captions": [{"description": "a cat.", "target_id": 9}]}, "no box for object 9"),
    ):
        with pytest.raises(RunError, match=rf"\[1\]: .*{message}"):
            read_grounding_annotations(save(path, [VIDSTG, VIDSTG | change]), tmp_path)


def test_tubedetr_and_cgstvg_number_vidstg_differently(tmp_path):
    queries = read_grounding_annotations(save(tmp_path / "a.json", [VIDSTG, VIDSTG]))
    spans, box = {"2": {"sted": [2, 5], "qtype": "any"}}, [[0, 0, 9, 9]]
    log = {"predictions": {"2_3": {"boxes": box}}, "video_predictions": spans}
    cgstvg = {"predictions": {"2": {"3": box}}, "video_predictions": spans}
    for file, key in (
        ({"test_vidstg_vidstg": log}, "42-1-q0"),
        (cgstvg | {"vid2names": {"2": "42"}}, "42-1-c0"),
    ):
        tubes = read_tubes(save(tmp_path / "p.json", file), queries).tubes
        assert (list(tubes), tubes[key].span, tubes[key].frames.tolist()) == ([key], (2, 5), [3])
    with pytest.raises(RunError, match="query 2 is not about the video 43"):
        read_tubes(save(tmp_path / "p.json", cgstvg | {"vid2names": {"2": "43"}}), queries)


@needs_shared
def test_real_vidstg_gives_the_known_baseline():
    found = find_grounding_set("vidstg", SHARED / "vidstg")
    queries = found.queries["val"]
    assert len({query.id for query in queries}) == 40
    assert [path.exists() for path in found.videos.values()] == [True] * 3
    whole = {query.id: Tube(query.segment, [], []) for query in queries}
    assert span_tiou(queries, whole) == pytest.approx(0.375, abs=5e-4)


def test_only_the_chosen_videos_need_their_boxes(tmp_path):
    path = save(tmp_path / "val_annotations.json", [VIDSTG, VIDSTG | {"vid": "43"}])
    save(tmp_path / "42.json", annotation())
    queries = read_grounding_annotations(path, tmp_path, {"42"})
    assert [bool(query.truth) for query in queries] == [True, True, False, False]
    (tmp_path / "42.json").write_text("{")
    with pytest.raises(RunError, match=r"its boxes cannot be read: .*42\.json"):
        read_grounding_annotations(path, tmp_path, {"42"})
