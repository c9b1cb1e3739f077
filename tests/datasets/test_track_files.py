import json
import os
import pickle

import numpy as np
import pytest

from vidrel.core.errors import RunError, VideoError
from vidrel.datasets.track_files import TrackFiles

from support import SHARED, needs_shared, timeline

MOT = "1,7,11,21,30.5,40,0.8,-1,-1,-1\n3,7,21,21,30.5,40,0.6,-1,-1,-1\n"
RECORD = {"category": "dog", "score": 0.9, "tid": 3, "begin_fid": 4, "end_fid": 6}
RECORD["trajectory"] = {"5": [-8, 20, 39, 59], "4": [10, 20, 39, 59]}


def read(source, video="v"):
    return list(TrackFiles(source, [video, "other"]).read(video).to_tracks(timeline(), 1))


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        MOT,
        "\ufeff" + MOT.replace("\n", "\r\n\r\n"),
        MOT.replace(",", ", "),
        MOT.replace(",", " "),
        MOT.replace(",", "\t"),
        MOT.replace(",", ";").replace(".", ","),
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + MOT,
        "".join(reversed(MOT.splitlines(keepends=True))),
    ],
)
def test_mot_text_as_people_save_it(tmp_path, text):
    (track,) = read(saved(tmp_path / "v.txt", text))
    assert (track.id, track.frames.tolist(), track.score) == (7, [0, 1, 2], pytest.approx(0.7))
    assert track.boxes.tolist() == [[10, 20, 40.5, 60], [15, 20, 45.5, 60], [20, 20, 50.5, 60]]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("4,7,1,1,5", "expected the numbers"),
        ("4,7,1,x,5,5", "expected the numbers"),
        ("4,7,nan,1,5,5", "not a finite number"),
        ("4.5,7,1,1,5,5", "whole numbers"),
        ("0,7,1,1,5,5", "before the video's first"),
        ("101,7,1,1,5,5", "beyond the video's 100 frames"),
        ("4,-1,1,1,5,5", "may be detections"),
        ("4,7,9,9,-5,5", "negative size"),
        ("3,7,1,1,5,5", "a second box"),
        ("4,7,1500,900,50,50", "outside the video's 640x480"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, problem):
    with pytest.raises(VideoError, match=rf"v\.txt, line 3: .*{problem}"):
        read(saved(tmp_path / "v.txt", MOT + line))


def test_a_challenge_folder_is_read_and_held_to_its_seqinfo(tmp_path):
    saved(tmp_path / "v/gt/gt.txt", "1,1,5,5,9,9,1,1,1\n1,2,5,5,9,9,0,7,1\n")
    saved(tmp_path / "v/seqinfo.ini", "[Sequence]\nimWidth=640\nimHeight=480\nseqLength=100")
    assert [track.id for track in read(tmp_path)] == [1]
    saved(tmp_path / "v/seqinfo.ini", "[Sequence]\nimWidth=320\nimHeight=240\nseqLength=100")
    with pytest.raises(VideoError, match="320x240 with 100 frames, but this is 640x480"):
        read(tmp_path)


def test_files_are_matched_to_videos_by_name(tmp_path):
    lone = saved(tmp_path / "a/result.txt", MOT)
    assert len(TrackFiles(lone, ["v"]).read("v").rows) == 2
    with pytest.raises(VideoError, match="no tracks for a video called v"):
        read(tmp_path)
    saved(tmp_path / "b/result.txt", MOT)
    assert len(read(tmp_path, "b/result")) == 1
    with pytest.raises(VideoError, match="several files"):
        read(tmp_path, "result")
    saved(tmp_path / "result.txt", "")
    assert read(tmp_path, "result") == []


def test_vidvrd_boxes_lose_their_inclusive_edge_and_are_clipped(tmp_path):
    (track,) = read(saved(tmp_path / "t.json", json.dumps({"v": [RECORD]})))
    assert (track.id, track.start, track.end, track.votes) == (3, 4, 6, {"dog": 1})
    assert track.boxes.tolist() == [[10, 20, 40, 60], [0, 20, 40, 60]]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"end_fid": 9}, "say 4 to 9"),
        ({"trajectory": {"4": [1, 2]}}, "'trajectory'"),
        ({"tid": None}, "'tid'"),
    ],
)
def test_a_bad_vidvrd_record_is_named(tmp_path, change, problem):
    with pytest.raises(VideoError, match=rf"t\.json, \['v'\]\[1\].*{problem}"):
        read(saved(tmp_path / "t.json", json.dumps({"v": [RECORD, RECORD | change]})))


def test_broken_json_names_its_line(tmp_path):
    with pytest.raises(RunError, match=r"t\.json.*line 2"):
        read(saved(tmp_path / "t.json", '{"v":\n[}'))


@needs_shared
def test_all_published_vidvrd_tracks_are_accepted():
    files, count = TrackFiles(SHARED / "vidvrd/detected_tracks.json", []), 0
    for path in (SHARED / "vidvrd/test").glob("*.json"):
        about = json.loads(path.read_bytes())
        video = timeline(about["frame_count"], width=about["width"], height=about["height"])
        count += len(files.read(path.stem).to_tracks(video, 1))
    assert count == 919


@pytest.mark.parametrize("even", [True, False])
def test_vidor_tracklets_prefer_the_detector_s_box(tmp_path, even):
    detected = [np.float64(value) for value in (0, 2, 1, 1, 9, 9, 0.5, 65, 10, 20, 30, 40)]
    second = [1, 2, 0, 0, 1, 1, 0.5, 65, 12, 20, 30, 40] if even else [1, 2, 12, 20, 30, 40]
    np.save(tmp_path / "0001_v.npy", np.array([detected, second], float if even else object))
    (track,) = read(tmp_path)
    assert (track.id, track.score, track.votes) == (2, 0.5, {"dog": 1})
    assert track.boxes.tolist() == [[10, 20, 40, 60], [12, 20, 42, 60]]


def test_a_pickle_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.save(tmp_path / "0001_v.npy", np.array([Trap()], object))
    with pytest.raises(VideoError, match="asks to run"):
        read(tmp_path)
    (tmp_path / "0001_v.npy").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(VideoError, match="not an array"):
        read(tmp_path)
    assert not (tmp_path / "ran").exists()
