"""Full-size MEGA (ResNet-101) with random weights, from a video file to boxes.

    python benchmarks/mega.py VIDEO FRAMES

The baseline is the same detector fed one frame at a time in fp32. Each runs in a process of its
own, for its peak memory. On a CPU the clock is the process's, so other work does not count.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from vidrel import config
from vidrel.runtime.device import Device
from vidrel.tracking.detection import USUAL_CONFIDENT_SCORE, Framing
from vidrel.tracking.mega.detector import MegaDetector
from vidrel.tracking.mega.network import Mega
from vidrel.tracking.mega.shape import Shape
from vidrel.video.decode import read_frames
from vidrel.video.sample import sample_video


def measure(path: Path, count: int, runtime: config.Runtime) -> float:
    torch.manual_seed(0)
    device, classes = Device.choose(runtime), config.Detect().mega_classes
    detector = MegaDetector(Mega(Shape(len(classes))), device, classes, USUAL_CONFIDENT_SCORE)
    timeline, framing = sample_video(path, config.Settings().sample.fps), Framing(detector)

    def read(indices):
        return (framing.prepare(*one, timeline.pixel_aspect) for one in read_frames(path, indices))

    clock = time.process_time if device.name == "cpu" else time.perf_counter
    list(detector.detect(read, timeline.sampled[:1]))  # warms up
    start = clock()
    rate = sum(1 for _ in detector.detect(read, timeline.sampled[:count])) / (clock() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if device.name == "cuda":
        peak = torch.cuda.max_memory_allocated()
    print(f"{device}: {rate:.3f} frames/s, peak {peak / 2**30:.2f} GiB", flush=True)
    return rate


if __name__ == "__main__":
    runtimes = config.Runtime(precision="fp32", batch_size=1), config.Runtime()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        jobs = [pool.submit(measure, Path(sys.argv[1]), int(sys.argv[2]), one) for one in runtimes]
        baseline, ours = (job.result() for job in jobs)
    print(f"{ours / baseline:.1f}x")
