"""The HC-STVG challenge's format, which MMN writes. Frames count from 1, both ends included."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from vidrel.core.tubes import Tube
from vidrel.datasets.records import Strict
from vidrel.datasets.tube_records import Frame, Place, checked_span, keyed_tube
from vidrel.store.atomic import replacing


class _Answer(Strict):
    st_frame: Frame
    ed_frame: Frame
    bbox: dict[Any, Any]


_ANSWER = TypeAdapter(_Answer)


def submitted_tube(place: Place, record: object) -> Tube:
    answer = place.checked(_ANSWER, record)
    span = checked_span(place, answer.st_frame - 1, answer.ed_frame)
    return keyed_tube(place.at("bbox"), span, answer.bbox, first_frame=1)


def write_submission(path: Path, tubes: Mapping[str, Tube]) -> None:
    """The tubes as they are, keyed by query id. Streams, a tube at a time."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(b"{")
        for number, (key, tube) in enumerate(tubes.items()):
            # A millionth of a pixel moves no figure, and keeps the numbers short.
            boxes = tube.boxes.astype(float).round(6).tolist()
            record = {
                "st_frame": int(tube.span[0]) + 1,
                "ed_frame": int(tube.span[1]),
                "bbox": dict(zip((tube.frames + 1).tolist(), boxes, strict=True)),
            }
            file.write(b"%b\n%b: %b" % (b"," * bool(number), to_json(key), to_json(record)))
        file.write(b"\n}\n")
