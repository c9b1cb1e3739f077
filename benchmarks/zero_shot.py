"""How often `zero-shot` picks the object that a model-labelled sentence means.

    python benchmarks/zero_shot.py DATA OUT [SENTENCES]

DATA holds `clips` and `vidvrd`, with their true boxes. OUT is a results folder to work in. An
answer is right if, over its span, it overlaps the object meant more than any other, with a mean
IoU of at least 0.5. The baseline answers with the largest track of the object's class.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from vidrel.core.boxes import area, iou

from track_scores import CORNERS, vidvrd_truth

SENTENCES = Path(__file__).with_name("grounding_sentences.csv")


def true_boxes(data: Path, video: str) -> dict[str, dict[int, list[float]]]:
    if (clip := data / "clips" / f"{video}.json").exists():
        frames = json.loads(clip.read_bytes())["boxes"]
    else:
        frames = vidvrd_truth(json.loads((data / "vidvrd/test" / f"{video}.json").read_bytes()))
    objects = {}
    for frame, boxes in enumerate(frames):
        for name, box in boxes.items():
            objects.setdefault(name, {})[frame] = box
    return objects


def object_under(objects: dict, frames: np.ndarray, boxes: np.ndarray) -> str | None:
    overlaps = {
        name: np.mean(
            [
                iou(np.array(own.get(f, [0] * 4), float), b)
                for f, b in zip(frames, boxes, strict=True)
            ]
        )
        for name, own in objects.items()
    }
    best = max(overlaps, key=overlaps.__getitem__)
    return best if overlaps[best] >= 0.5 else None


def judge(data: Path, out: Path, sentences: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    tracks = pd.read_parquet(out / "tracks.parquet")
    tracks["area"] = area(tracks[CORNERS].to_numpy())
    rows = sentences.merge(answers, left_on=["video", "sentence"], right_on=["video", "query"])
    verdicts = []
    for row in rows.to_dict("records"):
        objects = true_boxes(data, row["video"])
        frames = np.arange(row["start_frame"], row["end_frame"])
        ours = object_under(objects, frames, np.stack(row["boxes"]))
        of_class = tracks[(tracks.video == row["video"]) & (tracks.label == row["class"])]
        largest = of_class[of_class.track == of_class.groupby("track").area.sum().idxmax()]
        baseline = object_under(objects, largest.frame, largest[CORNERS].to_numpy())
        verdicts.append((ours == row["object"], baseline == row["object"]))
    return rows.join(pd.DataFrame(verdicts, columns=["zero-shot", "largest"]))


def main(data: Path, out: Path, file: Path = SENTENCES):
    sentences = pd.read_csv(file, dtype=str)
    files = [*data.glob("clips/*.mp4"), *data.glob("clips/*.avi"), *data.glob("vidvrd/videos/*")]
    videos = [path for path in files if path.stem in set(sentences.video)]
    command = [Path(sys.executable).with_name("vidrel"), "run", *videos, "--out", out]
    subprocess.run([*command, "--queries", file], check=True, stdout=sys.stderr)
    rows = judge(data, out, sentences, pd.read_parquet(out / "groundings.parquet"))
    print(rows.groupby("video")[["zero-shot", "largest"]].agg(["sum", "count"]))
    print(rows[["zero-shot", "largest"]].sum() / len(sentences))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
