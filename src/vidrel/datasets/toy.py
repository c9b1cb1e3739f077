"""A small generated dataset in VidVRD's layout: three coloured shapes move for three seconds.

Only the boxes tell a manner (`stand`, `walk`, `jump`), a direction, `toward` or `away`. Only the
pixels tell `watch` (the subject has eyes) and `pull` (a rope joins the two).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, groupby, permutations, product
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from vidrel.core import boxes
from vidrel.core.arrays import Floats, unit
from vidrel.datasets.vocabulary import Split, Vocabulary
from vidrel.store.atomic import replacing, write_json

SIDE, FPS, SECONDS, ACTORS = 256, 30, 3, 3
IDS = {"train": [f"train{n:03}" for n in range(140)], "test": [f"test{n:03}" for n in range(30)]}

COLOURS = {
    "red_circle": (225, 30, 30),
    "blue_square": (30, 60, 230),
    "green_triangle": (20, 170, 40),
    "orange_square": (250, 140, 10),
    "purple_circle": (150, 30, 200),
    "yellow_triangle": (240, 225, 10),
}
MANNERS, DIRECTIONS = ("stand", "walk", "jump"), ("left", "right", "above", "beneath")
PIXEL_PREDICATES = ["pull", "watch"]
_COMPOUNDS = [f"{manner}_{direction}" for manner, direction in product(MANNERS, DIRECTIONS)]
_NOVEL = ["jump_left", "stand_beneath", "walk_above"]
VOCABULARY = Vocabulary(
    objects=Split(base=list(COLOURS)[:4], novel=list(COLOURS)[4:]),
    predicates=Split(
        base=sorted({*_COMPOUNDS, "toward", "away", *PIXEL_PREDICATES} - {*_NOVEL}), novel=_NOVEL
    ),
)


@dataclass(frozen=True)
class _Story:
    names: list[str]
    manners: np.ndarray  # [actors, seconds]
    paths: Floats  # [actors, frames, 4]
    watchers: np.ndarray  # whether each actor has eyes
    ropes: list[tuple[int, int]]


def generate_toy(root: Path) -> None:
    for number, (part, ids) in enumerate(IDS.items()):
        for index, video in enumerate(ids):
            random = np.random.default_rng([number, index])
            story = _story(random)
            _film(root / "videos" / f"{video}.mp4", story, random)
            write_json(root / part / f"{video}.json", _annotation(video, story))
    write_json(root / "splits.json", VOCABULARY.model_dump())


def _story(random: np.random.Generator) -> _Story:
    manners = random.choice(MANNERS, (ACTORS, 2))
    manners = manners[:, (np.arange(SECONDS) >= random.integers(1, SECONDS + 1)).astype(int)]
    while True:
        paths = np.array([_path(random, own) for own in manners])
        apart = all(boxes.gap(a, b).min() > 10 for a, b in combinations(paths, 2))
        if apart and paths.min() >= 0 and paths.max() <= SIDE:
            break
    names = random.choice(list(COLOURS), ACTORS, replace=False).tolist()
    ropes = [(0, 1)] if random.random() < 0.6 else []
    return _Story(names, manners, paths, random.random(ACTORS) < 0.3, ropes)


def _path(random: np.random.Generator, manners: np.ndarray) -> Floats:
    half, place, centres = random.integers(16, 24), random.uniform(25, SIDE - 25, 2), []
    time = np.arange(FPS)[:, None] / FPS
    for manner in manners:
        stride = unit(random.normal(size=2)) * random.uniform(30, 50) * (manner == "walk")
        hop = np.sin(np.pi * time) * (0, -random.uniform(20, 30)) * (manner == "jump")
        centres.append(place + stride * time + hop)
        place = place + stride
    return np.tile(np.concatenate(centres).round(), 2) + np.array([-half, -half, half, half])


def _predicates(story: _Story, a: int, b: int, second: int) -> Iterator[str]:
    centres = boxes.centre(story.paths[:, second * FPS : (second + 1) * FPS])
    x, y = offset = (centres[b] - centres[a]).mean(axis=0)
    manner = story.manners[a, second]
    yield f"{manner}_{DIRECTIONS[int(x < 0) if abs(x) > abs(y) else 2 + int(y < 0)]}"
    heading = unit(centres[a, -1] - centres[a, 0]) @ unit(offset)
    if manner == "walk" and abs(heading) > 0.7:
        yield "toward" if heading > 0 else "away"
    if story.watchers[a]:
        yield "watch"
    if (a, b) in story.ropes or (b, a) in story.ropes:
        yield "pull"


def _annotation(video: str, story: _Story) -> dict[str, object]:
    relations = []
    for a, b in permutations(range(ACTORS), 2):
        holding = [set(_predicates(story, a, b, second)) for second in range(SECONDS)]
        for predicate in VOCABULARY.predicates.all:
            for holds, run in groupby(
                range(SECONDS), [predicate in now for now in holding].__getitem__
            ):
                if holds and (seconds := list(run)):
                    span = {"begin_fid": seconds[0] * FPS, "end_fid": (seconds[-1] + 1) * FPS}
                    relations.append(
                        {"subject_tid": a, "object_tid": b, "predicate": predicate} | span
                    )
    frames = story.paths.swapaxes(0, 1).astype(int).tolist()
    return {
        "video_id": video,
        "frame_count": FPS * SECONDS,
        "fps": FPS,
        "width": SIDE,
        "height": SIDE,
        "subject/objects": [{"tid": tid, "category": name} for tid, name in enumerate(story.names)],
        "trajectories": [
            [
                {"tid": tid, "bbox": {"xmin": x1, "ymin": y1, "xmax": x2 - 1, "ymax": y2 - 1}}
                for tid, (x1, y1, x2, y2) in enumerate(frame)
            ]
            for frame in frames
        ],
        "relation_instances": relations,
    }


def _film(path: Path, story: _Story, random: np.random.Generator) -> None:
    # A textured floor shows that the camera stands still.
    tiles = random.integers(190, 240, (32, 32), np.uint8)
    floor = Image.fromarray(tiles).resize((SIDE, SIDE), Image.Resampling.NEAREST).convert("RGB")
    with replacing(path) as draft, av.open(str(draft), "w", format="mp4") as container:
        options = {"crf": "18", "preset": "veryfast", "threads": "1"}
        stream = container.add_stream("libx264", FPS, options, width=SIDE, height=SIDE)
        for places in story.paths.swapaxes(0, 1):
            container.mux(stream.encode(av.VideoFrame.from_image(_draw(floor, story, places))))
        container.mux(stream.encode())


def _draw(floor: Image.Image, story: _Story, places: Floats) -> Image.Image:
    picture = floor.copy()
    pen, centres = ImageDraw.Draw(picture), boxes.centre(places)
    for rope in story.ropes:
        pen.line(centres[list(rope)].ravel().tolist(), "black", 5)
    for name, box, (x, y), watches in zip(
        story.names, places, centres, story.watchers, strict=True
    ):
        x1, y1, x2, y2 = box - (0, 0, 1, 1)
        if name.endswith("triangle"):
            pen.polygon([(x, y1), (x2, y2), (x1, y2)], COLOURS[name])
        else:
            (pen.ellipse if name.endswith("circle") else pen.rectangle)(
                (x1, y1, x2, y2), COLOURS[name]
            )
        for side in (-5, 5) if watches else ():
            pen.circle((x + side, y + 6), 4, "white")
            pen.circle((x + side, y + 6), 2, "black")
    return picture
