import json

import numpy as np
import pytest

from vidrel.core.errors import RunError
from vidrel.core.tubes import Query, Tube
from vidrel.datasets.submissions import write_submission
from vidrel.datasets.tube_files import read_tubes

QUERIES = [Query(f"{name}.mp4", name, "someone", frames=5) for name in "ab"]
A, B, NAN = [0, 1, 10, 11], [2.5, 3, 12, 13], [0, 0, float("nan"), 1]


def submission(name="b.mp4", first=3, last=5, box=B, frame="5"):
    return {name: {"st_frame": first, "ed_frame": last, "bbox": {frame: box, "3": A}}}


def tubedetr(index=1, sted=(3.0, 6.0), box=B, frame=5, key="test_hcstvg_hcstvg"):
    boxes = {f"{index}_3": {"boxes": [A]}, f"{index}_{frame}": {"boxes": [box]}}
    results = {"viou": 0.1, "predictions": boxes, "video_predictions": {index: {"sted": sted}}}
    return {"test_hcstvg_loss": float("nan"), key: results}


def cgstvg(name="b.mp4", sted=(2, 5), box=B):
    return {
        "predictions": {"0": {"2": [A], "4": [box]}},
        "video_predictions": {"0": {"sted": sted}},
        "vid2names": {"0": name},
    }


def read(tmp_path, content, queries=QUERIES):
    path = tmp_path / "answers.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8-sig")
    return read_tubes(path, queries)


@pytest.mark.parametrize(
    ("content", "is_submission"),
    [
        (submission(), True),
        (tubedetr(), False),
        (cgstvg(), False),
        (cgstvg() | {"att_sequence": {"0": {"2": [0.5]}}}, False),  # TA-STVG
    ],
)
def test_every_format_gives_the_same_tube(tmp_path, caplog, content, is_submission):
    file = read(tmp_path, content)
    ((key, tube),) = file.tubes.items()
    assert (key, tube.span, tube.frames.tolist()) == ("b.mp4", (2, 5), [2, 4])
    assert tube.boxes.tolist() == [A, B]
    assert file.is_submission == is_submission
    assert not caplog.text


def test_no_span_starts_on_tubedetrs_frame_zero(tmp_path):
    assert read(tmp_path, tubedetr(sted=(0, 6), frame=0)).tubes["b.mp4"].span == (0, 5)


def test_submissions_count_from_one(tmp_path):
    tube = Tube((np.int64(2), np.int64(5)), np.array([2, 4]), np.array([A, B], np.float32))
    write_submission(tmp_path / "out.json", {"b.mp4": tube, 'é"': tube})
    assert json.loads((tmp_path / "out.json").read_bytes()) == submission() | submission('é"')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (submission(first=5, last=3), r"\['b.mp4'\]: the span is reversed"),
        (tubedetr(sted=(5, 3)), r"\['video_predictions'\]\['1'\]: the span is reversed"),
        (cgstvg(sted=(5, 3)), r"\['video_predictions'\]\['0'\]: the span is reversed"),
        (submission(box=NAN), r"\['b.mp4'\]\['bbox'\]\['5'\]\[2\]: .*finite"),
        (tubedetr(box=NAN), r"\['1_\*'\]\['5'\]\[2\]: .*finite"),
        (cgstvg(box=NAN), r"\['predictions'\]\['0'\]\['4'\]\[2\]: .*finite"),
        (submission(box=[1, 2, 3]), r"\['b.mp4'\]\['bbox'\]\['5'\]"),
        (submission(box="1234"), r"\['b.mp4'\]\['bbox'\]\['5'\]"),
        (submission(first=2.5), r"\['b.mp4'\]\['st_frame'\]"),
        (submission(frame="last"), r"\['b.mp4'\]\['bbox'\]: 'last' is not a frame"),
        (submission("c.mp4"), r"\['c.mp4'\]: .*not made for these annotations"),
        (cgstvg("c.mp4"), r"\['c.mp4'\]: .*not made for these annotations"),
        (tubedetr(index=2), r"\['2'\]: the annotations have only 2 queries"),
        (tubedetr(frame=6), "past the 5 frames of b.mp4"),
        (tubedetr(key="test_vidstg_vidstg"), "is for VidSTG"),
        ({"results": {}}, "unknown format: its first record is 'results'"),
        ([1, 2], "unknown format"),
        ('{"b.mp4": ', "not valid JSON"),
    ],
)
def test_faults_name_the_file_and_record(tmp_path, content, message):
    with pytest.raises(RunError, match=f"answers.json.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        (submission() | submission("c.mp4"), "c.mp4, are not among the annotations"),
        (submission(last=6), "b.mp4, end after their video"),
        (submission(box=[50, 50, 10, 10]), "b.mp4, have a box with x2 < x1"),
        (tubedetr(frame=2), "b.mp4, stop well before their video"),
    ],
)
def test_doubtful_answers_are_read_with_a_warning(tmp_path, caplog, content, remark):
    read(tmp_path, content)
    assert remark in caplog.text


def test_only_numbered_queries_need_annotations(tmp_path):
    assert list(read(tmp_path, cgstvg(), None).tubes) == ["b.mp4"]
    with pytest.raises(RunError, match="--annotations"):
        read(tmp_path, tubedetr(), None)
