"""Full-size TubeDETR with random weights, from a video file to tubes.

    python benchmarks/tubedetr.py VIDEO SECONDS

The baseline is the same network in upstream's way: fp32, and one sentence at a time. On a GPU it
also gives the peak memory of a training step on 20 s.
"""

import copy
import sys
import time
from pathlib import Path

import torch

from vidrel import config
from vidrel.core.tubes import Query
from vidrel.grounding.tubedetr.examples import Example
from vidrel.grounding.tubedetr.grounder import Asked, answer
from vidrel.grounding.tubedetr.losses import losses
from vidrel.grounding.tubedetr.network import TubeDetr
from vidrel.grounding.tubedetr.shape import Shape
from vidrel.runtime.device import Device
from vidrel.runtime.speedups import fold_batch_norms
from vidrel.runtime.weights import fetch_weights
from vidrel.video.sample import sample_video

SENTENCES = ["a child rides a tricycle", "who holds the toy?", "the man in black turns around"]

path, device = Path(sys.argv[1]), Device.choose(config.Runtime())
timeline = sample_video(path, 1)
segment = 0, round(float(sys.argv[2]) * timeline.fps)
queries = [Query(sentence, "", sentence, segment) for sentence in SENTENCES]
plain = TubeDetr(Shape(fetch_weights(config.TubeDetr().text).folder)).to(device.name).eval()
fold_batch_norms(ours := copy.deepcopy(plain))


def seconds(network: TubeDetr, on: Device, asked: list[Query]) -> float:
    start = time.perf_counter()
    with on.autocast():
        answer(network, Asked(path, timeline, asked))
    return time.perf_counter() - start


fp32 = Device(device.name, torch.float32)
for network, on in ((plain, fp32), (ours, device)):
    seconds(network, on, [Query("", "", "warm up", (0, 1))])
baseline = [seconds(plain, fp32, [query]) for query in queries]
for count in (1, len(queries)):
    theirs, mine = sum(baseline[:count]), seconds(ours, device, queries[:count])
    print(f"{count} sentences: {mine:.1f} s, baseline {theirs:.1f} s, {theirs / mine:.1f}x")

if device.name == "cuda":
    del ours
    torch.cuda.reset_peak_memory_stats()
    frames = torch.randint(256, (100, 352, 587, 3), dtype=torch.uint8)
    example = Example(frames, SENTENCES[0], 10, torch.tensor([[9.0, 9, 99, 99]] * 50))
    with device.autocast():
        loss = sum(losses(plain.train(), [example]).values())
    loss.backward()
    torch.optim.AdamW(plain.parameters()).step()
    print(f"training step: {torch.cuda.max_memory_allocated() / 2**30:.1f} GB")
