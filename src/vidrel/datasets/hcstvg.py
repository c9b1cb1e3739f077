"""HC-STVG 1, 2 and 2.1: a record for each video file. Frames count from 1; boxes are `xywh`."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AliasChoices, Field, TypeAdapter

from vidrel.core.boxes import xywh_to_xyxy
from vidrel.core.tubes import Query, Tube
from vidrel.datasets.records import Strict
from vidrel.datasets.submissions import submitted_tube
from vidrel.datasets.tube_records import Frame, Place, box_array, checked_span

SECONDS = 20  # the length of every clip

log = logging.getLogger(__name__)


class _Record(Strict):
    sentence: str = Field(validation_alias=AliasChoices("English", "caption"))
    img_num: int | None = None
    img_size: list[int] | None = Field(None, min_length=2)  # version 2: height, width, channels
    width: int | None = None  # version 1
    height: int | None = None


class _Labels(Strict):
    st_frame: Frame = Field(ge=1)
    ed_frame: Frame | None = None  # not in version 1
    bbox: list[Any] = Field(min_length=1)


_RECORD, _LABELS = TypeAdapter(_Record), TypeAdapter(_Labels)


def hcstvg_queries(path: Path, records: dict[str, Any]) -> list[Query]:
    """In the file's order, by which TubeDETR numbers them."""
    queries = [_query(Place(path, (name,)), name, record) for name, record in records.items()]
    if odd := [query.id for query in queries if query.truth and not query.truth.is_valid]:
        message = "%s: in %d records, such as %s, the boxes do not fit st_frame to ed_frame"
        log.warning(message, path, len(odd), odd[0])
    return queries


def _query(place: Place, name: str, record: Any) -> Query:
    video = Path(name).stem
    if isinstance(record, str):
        return Query(name, video, record)
    if isinstance(record, dict) and isinstance(record.get("bbox"), dict):
        tube = submitted_tube(place, record)  # the truth as the official script takes it
        return Query(name, video, "", span=tube.span, truth=tube)
    facts = place.checked(_RECORD, record)
    height, width = facts.img_size[:2] if facts.img_size else (facts.height, facts.width)
    truth = _truth(place, record) if record.keys() & {"st_frame", "bbox"} else None
    span = truth.span if truth else None
    size = width, height, facts.img_num
    fps = facts.img_num / SECONDS if facts.img_num else None
    return Query(name, video, facts.sentence, None, span, truth, *size, fps=fps)


def _truth(place: Place, record: object) -> Tube:
    labels = place.checked(_LABELS, record)
    start, count = labels.st_frame - 1, len(labels.bbox)
    span = checked_span(place, start, start + count if labels.ed_frame is None else labels.ed_frame)
    boxes = xywh_to_xyxy(box_array(place.at("bbox"), labels.bbox))
    return Tube(span, np.arange(start, start + count), boxes)
