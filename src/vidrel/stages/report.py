"""Writes the HTML report, and ends the run with its summary."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd

from vidrel.core.errors import RunError
from vidrel.report.pages import TEMPLATES, VideoRows, index_page, overview, video_page
from vidrel.report.summary import notes, summary
from vidrel.stages.grounding.asked import asked
from vidrel.stages.metrics import PAPER_TABLES
from vidrel.stages.plan import DONE, REPORT, Plan, finish
from vidrel.stages.tables import current_rows
from vidrel.store.atomic import replacing, write_json, write_text
from vidrel.store.digests import code_digest, digest, file_digest, files_under
from vidrel.store.kept import Kept
from vidrel.store.tables import read_table

PAGES = REPORT.parent / "videos"


def write_report(plan: Plan) -> None:
    videos = read_table(Path("videos.parquet")).to_pandas()
    look = code_digest("vidrel.report.pages"), [file_digest(f) for f in files_under(TEMPLATES)]
    current = current_rows()
    folders = {video: PAGES / digest(video)[:16] for video in current}
    overviews = {v: _page(kept, folders[v], look) for v, kept in current.items()}
    for folder in set(PAGES.glob("[0-9a-f]" * 16)) - set(folders.values()):
        shutil.rmtree(folder)
    remarks = notes(videos, overviews, plan.settings)
    remarks += [] if plan.benchmark else _unanswered(plan, current)
    figures = PAPER_TABLES.read_text(encoding="utf-8") if plan.benchmark else ""
    write_text(REPORT, index_page(videos, overviews, remarks, figures))
    write_text(Path("summary.txt"), summary(videos, overviews, remarks, figures))
    pages = [REPORT, Path("summary.txt"), *(folder / "index.html" for folder in folders.values())]
    finish(DONE / "report.json", pages)


def check(plan: Plan) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    print(Path("summary.txt").read_text(encoding="utf-8"))
    print(f"Tables: {Path.cwd()}\nReport: {REPORT.absolute()}", flush=True)
    videos = read_table(Path("videos.parquet")).to_pandas()
    failed = videos[videos.status == "failed"]
    if len(failed):
        causes = "".join(f"\n  {video.path}: {video.error}" for video in failed.itertuples())
        raise RunError(
            f"{len(failed)} of {len(videos)} videos failed; mend or remove them:{causes}"
        )
    finish(DONE / "check.json")


def _unanswered(plan: Plan, current: dict[str, Kept]) -> list[str]:
    lacking = []
    for video, queries in asked(plan, "").items():
        rows = current[video].read("groundings") if queries and video in current else None
        answered = set(rows["query"].to_pylist()) if rows else set()
        lacking += [f'"{q.sentence}" in {video}' for q in queries if q.sentence not in answered]
    if not lacking:
        return []
    cause = "the video has no tracks, has failed, or its file is gone"
    return [f"{len(lacking)} queries, such as {lacking[0]}, have no answer: {cause}."]


def _page(kept: Kept, folder: Path, look: object) -> dict:
    """Writes a video's page if its rows have changed, and returns what the index says of it."""
    saved = folder / f"{digest(look, list(map(str, kept.files().values())))}.json"
    if not (saved.exists() and (folder / "index.html").exists()):
        shutil.rmtree(folder, ignore_errors=True)
        tables: dict[str, pd.DataFrame] = {
            name: kept.read(name).to_pandas() for name in VideoRows._fields
        }
        rows = VideoRows(**tables)
        for suffix, files in (("jpg", rows.stills.jpeg), ("mp4", rows.clips.mp4)):
            for number, content in enumerate(files):
                with replacing(folder / f"{number}.{suffix}") as draft:
                    draft.write_bytes(content)
        write_text(folder / "index.html", video_page(rows))
        write_json(saved, overview(rows, str(folder.relative_to(REPORT.parent))))
    return json.loads(saved.read_bytes())
