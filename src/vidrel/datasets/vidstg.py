"""VidSTG: sentences about VidOR's videos, with spans. The boxes are in VidOR's annotations."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from vidrel.core.errors import VideoError
from vidrel.core.tracks import Track
from vidrel.core.tubes import Query, Tube
from vidrel.datasets.annotations import read_annotation
from vidrel.datasets.records import INCLUSIVE, Strict
from vidrel.datasets.tube_records import Frame, Place, checked_span


class _Frames(Strict):
    begin_fid: Frame
    end_fid: Frame


class _Sentence(Strict):
    description: str
    target_id: int


class _Record(Strict):
    vid: str
    fps: float | None = None
    frame_count: int
    width: int
    height: int
    used_segment: _Frames  # end included
    temporal_gt: _Frames  # end excluded
    captions: list[_Sentence]
    questions: list[_Sentence]


_RECORDS = TypeAdapter(list[_Record])


def vidstg_queries(
    path: Path, records: list[Any], vidor: Mapping[str, Path], videos: Container[str] | None = None
) -> list[Query]:
    """In TubeDETR's order: each record's questions, then its caption.

    `vidor` is VidOR's annotation file for each video. If it has none of these, there are no boxes.
    """
    file = Place(path).checked(_RECORDS, records)
    has_boxes = any(record.vid in vidor for record in file)
    tracks: dict[str, dict[int, Track]] = {}
    earlier: Counter[str] = Counter()
    queries = []
    for index, record in enumerate(file):
        place = Place(path, (index,))
        is_boxed = has_boxes and (videos is None or record.vid in videos)
        if is_boxed and record.vid not in tracks:
            tracks[record.vid] = _tracks(place, record, vidor)
        for query, target in _sentences(place, record, f"{record.vid}-{earlier[record.vid]}"):
            truth = _truth(place, query, target, tracks[record.vid]) if is_boxed else None
            queries.append(replace(query, truth=truth))
        earlier[record.vid] += 1
    return queries


def captions_first(queries: Sequence[Query]) -> list[Query]:
    """In the order by which CG-STVG and TA-STVG number them."""
    records = groupby(queries, lambda query: query.id.rpartition("-")[0])
    return [query for _, record in records for query in sorted(record, key=lambda q: q.form)]


def _sentences(place: Place, record: _Record, name: str) -> list[tuple[Query, int]]:
    used, true = record.used_segment, record.temporal_gt
    segment = checked_span(place.at("used_segment"), used.begin_fid, used.end_fid + 1)
    span = checked_span(place.at("temporal_gt"), true.begin_fid, true.end_fid)
    facts = record.width, record.height, record.frame_count
    shared = Query("", record.vid, "", segment, span, None, *facts, fps=record.fps)
    forms = ("q", "interrogative", record.questions), ("c", "declarative", record.captions)
    return [
        (replace(shared, id=f"{name}-{letter}{n}", sentence=s.description, form=form), s.target_id)
        for letter, form, sentences in forms
        for n, s in enumerate(sentences)
    ]


def _tracks(place: Place, record: _Record, vidor: Mapping[str, Path]) -> dict[int, Track]:
    if record.vid not in vidor:
        raise place.fault(f"VidOR's {record.vid}.json is missing, though other videos have theirs")
    try:
        return {track.id: track for track in read_annotation(vidor[record.vid]).tracks}
    except VideoError as error:
        raise place.fault(f"its boxes cannot be read: {error}") from None


def _truth(place: Place, query: Query, target: int, tracks: dict[int, Track]) -> Tube:
    assert query.span
    track = tracks.get(target)
    first, last = np.searchsorted(track.frames, query.span) if track else (0, 0)
    if not track or first == last:
        raise place.fault(f"VidOR's {query.video}.json has no box for object {target} in the span")
    # Published VidSTG systems learn and score VidOR's corners as they stand.
    return Tube(query.span, track.frames[first:last], track.boxes[first:last] - INCLUSIVE)
