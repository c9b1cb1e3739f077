"""MOTChallenge text: `frame, id, left, top, width, height, score, ...`, counted from 1."""

import configparser
import re
from pathlib import Path

import numpy as np
import pandas as pd

from vidrel.core import boxes
from vidrel.core.errors import VideoError
from vidrel.datasets.track_rows import Row, TrackRows

TRUTH_COLUMNS = 9  # a ground truth's seventh column says whether the row counts


def read_mot(path: Path) -> TrackRows:
    rows: list[Row] = []
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        cells = _cells(line)
        if not cells or line.startswith("#") or (not rows and _is_header(cells)):
            continue
        try:
            frame, track, left, top, width, height, *rest = map(float, cells)
        except ValueError:
            raise VideoError(
                f"{path}, line {number}: expected the numbers frame, id, left, top, width, height "
                f"in UTF-8 text, got {line[:60]!r}"
            ) from None
        if len(cells) != TRUTH_COLUMNS or rest[0] != 0:
            box = (left - 1, top - 1, left - 1 + width, top - 1 + height)
            score = rest[0] if rest and rest[0] != -1 else None
            rows.append(Row(f"line {number}", frame - 1, track, box, score))
    return TrackRows(path, rows, _sequence_facts(path.parent.parent / "seqinfo.ini"))


def mot_text(tracks: pd.DataFrame) -> str:
    """From one video's rows of the tracks table."""
    tracks = tracks.sort_values(["frame", "track"])
    places = boxes.xyxy_to_xywh(tracks[["x1", "y1", "x2", "y2"]].to_numpy(float))
    table = np.c_[tracks.frame + 1, tracks.track, places + np.array([1, 1, 0, 0]), tracks.score]
    return "".join("%d,%d,%.2f,%.2f,%.2f,%.2f,%.4f,-1,-1,-1\n" % (*row,) for row in table.tolist())  # noqa: UP031


def _cells(line: str) -> list[str]:
    """Where semicolons or tabs part the cells, as spreadsheets save them, a comma is decimal."""
    line = line.replace('"', "").strip().rstrip(",; \t")
    if re.search(r"(?<!,)[;\t]", line):
        return re.split(r"[;\t]", line.replace(",", "."))
    return re.split(r"\s*,\s*|\s+", line) if line else []


def _is_header(cells: list[str]) -> bool:
    return len(cells) >= 6 and "frame" in cells[0].lower() and "id" in cells[1].lower()


def _sequence_facts(path: Path) -> tuple[int, int, int] | None:
    ini = configparser.ConfigParser()
    try:
        if not ini.read(path, encoding="utf-8-sig"):
            return None
        width, height, frames = (
            ini.getint("Sequence", key) for key in ("imWidth", "imHeight", "seqLength")
        )
    except (configparser.Error, ValueError) as error:
        raise VideoError(f"{path}: {error}") from None
    return width, height, frames
