"""The report's pages. Beside a video's page, `N.jpg` and `N.mp4` are its Nth still and clip."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from vidrel.core.wording import is_event

TEMPLATES = Path(__file__).parent / "templates"
PICTURED_RELATIONS, LISTED_RELATIONS, OVERVIEW_RELATIONS = 8, 200, 10
LISTED_CAPTIONS, LISTED_ANSWERS = 300, 100
BEST_ANSWERS = 5  # to a query, over all videos

Row = dict[Any, Any]


class VideoRows(NamedTuple):
    videos: pd.DataFrame
    tracks: pd.DataFrame
    captions: pd.DataFrame
    relations: pd.DataFrame
    groundings: pd.DataFrame
    stills: pd.DataFrame
    clips: pd.DataFrame


_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_pages.filters["colour"] = lambda track: f"hsl({track * 137.5 % 360:.0f} 90% 62%)"


def overview(rows: VideoRows, folder: str) -> Row:
    """What the index and the summary need of one video."""
    scenes = rows.stills.index[rows.stills.track < 0]
    return {
        "folder": folder,
        "picture": int(scenes[len(scenes) // 2]) if len(scenes) else None,
        "labels": rows.tracks.drop_duplicates("track").label.value_counts().to_dict(),
        "relations": len(rows.relations),
        "strongest": _varied(rows.relations).head(OVERVIEW_RELATIONS).to_dict("records"),
        "answers": _answers(rows),
    }


def index_page(
    videos: pd.DataFrame, overviews: dict[str, Row], notes: list[str], figures: str
) -> str:
    return _pages.get_template("index.html").render(
        videos=videos.to_dict("records"),
        overviews=overviews,
        notes=notes,
        figures=figures,
        answers=best_answers(overviews),
    )


def video_page(rows: VideoRows) -> str:
    stills = rows.stills.drop(columns="jpeg").reset_index(names="picture")
    scenes = stills[stills.track < 0].drop_duplicates("frame")
    on_scenes = rows.tracks[rows.tracks.frame.isin(scenes.frame)]
    moments = [
        scene | {"boxes": on_scenes[on_scenes.frame == scene["frame"]].to_dict("records")}
        for scene in scenes.to_dict("records")
    ]
    objects = rows.captions[rows.captions.role == "object"]
    described = objects.text.groupby([int(tracks[0]) for tracks in objects.tracks]).first()
    tracks = rows.tracks.groupby("track", as_index=False).agg(
        label=("label", "first"),
        score=("score", "first"),
        start_s=("time_s", "min"),
        end_s=("time_s", "max"),
    )
    pictured = tracks.merge(stills[["track", "picture"]]).sort_values("track")
    pictured["text"] = [described.get(track, "") for track in pictured.track]
    return _pages.get_template("video.html").render(
        video=rows.videos.to_dict("records")[0],
        answers=_answers(rows),
        moments=moments,
        highlights=_highlights(rows.relations, moments),
        relations=_events_first(rows.relations).head(LISTED_RELATIONS).to_dict("records"),
        tracks=pictured.to_dict("records"),
        captions=rows.captions.head(LISTED_CAPTIONS).to_dict("records"),
        totals={
            "tracks": len(tracks),
            "relations": len(rows.relations),
            "captions": len(rows.captions),
        },
    )


def best_answers(overviews: dict[str, Row]) -> dict[str, list[Row]]:
    every = [row | {"folder": o["folder"]} for o in overviews.values() for row in o["answers"]]
    best: dict[str, list[Row]] = {}
    for row in sorted(every, key=lambda row: -row["score"]):
        best.setdefault(row["query"], []).append(row)
    return {query: rows[:BEST_ANSWERS] for query, rows in list(best.items())[:LISTED_ANSWERS]}


def _answers(rows: VideoRows) -> list[Row]:
    clips = {
        key: n for n, key in enumerate(zip(rows.clips["query"], rows.clips.model, strict=True))
    }
    columns = ["video", "query", "model", "start_s", "end_s", "score"]
    best = rows.groundings[columns].sort_values("score", ascending=False, kind="stable")
    return [
        row | {"clip": clips.get((row["query"], row["model"]), -1)}
        for row in best.head(LISTED_ANSWERS).to_dict("records")
    ]


def _events_first(relations: pd.DataFrame) -> pd.DataFrame:
    """What happens comes before what is merely so, and each stays in order of score."""
    events = [name for name in relations.predicate.unique() if is_event(name)]
    marked = relations.assign(is_event=relations.predicate.isin(events))
    return marked.sort_values("is_event", ascending=False, kind="stable")


def _varied(relations: pd.DataFrame) -> pd.DataFrame:
    return _events_first(relations).drop_duplicates(["subject", "predicate", "object"])


def _highlights(relations: pd.DataFrame, moments: list[Row]) -> list[Row]:
    """The strongest relations that a still shows, each with the still and its two boxes."""
    found = []
    for relation in _varied(relations).head(LISTED_RELATIONS).to_dict("records"):
        pair = relation["subject_track"], relation["object_track"]
        views = [
            moment | {"boxes": [box for box in moment["boxes"] if box["track"] in pair]}
            for moment in moments
            if relation["start_frame"] <= moment["frame"] < relation["end_frame"]
        ]
        if views:
            found.append(relation | {"moment": views[len(views) // 2]})
    return found[:PICTURED_RELATIONS]
