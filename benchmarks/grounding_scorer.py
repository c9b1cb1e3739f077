"""vidrel's grounding scorer beside tzhhhh123/HC-STVG's: the same figures, and how much sooner.

    python benchmarks/grounding_scorer.py --reference PATH_OF_eval_hcvg.py

Truth and predictions are made up: videos of 500 or 600 frames, true spans of 90 to 400, and
answers that are the truth with its ends and corners disturbed. Times are CPU times.
"""

import argparse
import gc
import json
import logging
import runpy
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from vidrel.datasets.grounding_sets import read_grounding_annotations
from vidrel.datasets.submissions import write_submission
from vidrel.datasets.tube_files import read_tubes
from vidrel.grounding.fusion import fuse
from vidrel.grounding.metrics import score


def answer(first: int, last: int, frames: np.ndarray, boxes: np.ndarray) -> dict:
    by_frame = dict(zip(map(str, frames.tolist()), boxes.tolist(), strict=True))
    return {"st_frame": first, "ed_frame": last, "bbox": by_frame}


def made_up_video(random: np.random.Generator) -> dict[str, dict]:
    """One video's record in each file, written without vidrel."""
    length, duration = int(random.choice([500, 600])), int(random.integers(90, 400))
    first = int(random.integers(1, length - duration))
    last, every = first + duration - 1, np.arange(length + 1)
    corner = random.integers(0, 400, 2) + random.normal(0, 2, (length + 1, 2)).cumsum(0).astype(int)
    xywh = np.c_[corner, np.broadcast_to(random.integers(80, 400, 2), corner.shape)]
    path = np.c_[corner, corner + xywh[:, 2:]]
    noisy = (path + random.normal(0, 15, 4) + random.normal(0, 3, path.shape)).round(2)
    ends = np.clip(random.normal([first, last], 60).astype(int), 1, length)
    start, end = sorted(ends.tolist())
    true, span, sampled = every[first : last + 1], every[start : end + 1], every[:-2:5]
    gappy = span[random.random(len(span)) < 0.7]
    odd = [gappy, sampled, every[1:], span[len(span) // 2 :], span[:0]][random.integers(5)]
    facts = {"English": "someone", "img_num": length, "img_size": [720, 1280, 3]}
    return {
        "annotations": facts | {"st_frame": first, "ed_frame": last, "bbox": xywh[true].tolist()},
        "truth": answer(first, last, true, path[true]),
        "valid": answer(start, end, span, noisy[span]),
        "invalid": answer(start, end, odd, noisy[odd]),
        "sampled": answer(start, end, sampled, noisy[sampled]),
    }


def write_files(folder: Path, count: int, random: np.random.Generator) -> dict[str, Path]:
    videos = {f"{number}.mp4": made_up_video(random) for number in range(count)}
    paths = {kind: folder / f"{kind}.json" for kind in videos["0.mp4"]}
    for kind, path in paths.items():
        kept = [name for name in videos if kind != "invalid" or random.random() < 0.95]
        path.write_text(json.dumps({name: videos[name][kind] for name in kept}))
    return paths


def timed(work):
    """The result, and the best time of five."""
    seconds = []
    for _ in range(5):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def compare(official, files: dict[str, Path], kind: str) -> None:
    (queries, file), our_reading = timed(
        lambda: (q := read_grounding_annotations(files["annotations"]), read_tubes(files[kind], q))
    )
    ours, our_scoring = timed(lambda: score(queries, file.tubes))
    paths = str(files[kind]), str(files["truth"])
    parsed, their_reading = timed(lambda: {p: json.loads(Path(p).read_text()) for p in paths})
    # The script reads inside its scoring function: hand it the parsed files, to time the rest.
    official.__globals__.update(open=lambda path, _: path, json=SimpleNamespace(load=parsed.get))
    theirs, their_scoring = timed(lambda: official(*paths))
    difference = np.abs(np.subtract([*ours.values()], theirs)).max()
    print(f"{kind}: {ours}\n  largest difference: {difference:.1e}")
    print(f"  reading: {our_reading:.2f} s, reference {their_reading:.2f} s")
    ratio = their_scoring / our_scoring
    print(f"  scoring: {our_scoring:.3f} s, reference {their_scoring:.3f} s: {ratio:.1f}x")
    if difference > 1e-6:
        raise SystemExit("The scorers disagree.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("--videos", type=int, default=3482)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    gc.disable()  # for both: it only slows reading down
    logging.disable()  # the readers' remarks on the odd answers
    official = runpy.run_path(str(arguments.reference))["hcvg_eval"]
    with tempfile.TemporaryDirectory() as folder:
        files = write_files(Path(folder), arguments.videos, np.random.default_rng(arguments.seed))
        sources, reading = timed(lambda: [read_tubes(files[k]).tubes for k in ("valid", "sampled")])
        fusion, fusing = timed(lambda: fuse(*sources))
        files["fused"] = Path(folder, "fused.json")
        _, writing = timed(lambda: write_submission(files["fused"], fusion.tubes))
        print(f"fusion: reading {reading:.2f} s, fusing {fusing:.2f} s, writing {writing:.2f} s")
        for kind in ("valid", "fused", "invalid"):
            compare(official, files, kind)


if __name__ == "__main__":
    main()
