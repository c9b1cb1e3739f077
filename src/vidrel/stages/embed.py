from collections.abc import Iterator

import numpy as np
import torch

from vidrel.core.errors import VideoError
from vidrel.core.regions import Features, Regions
from vidrel.core.timeline import Timeline
from vidrel.encoders.clip import Clip
from vidrel.runtime.batching import map_batched
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task, weights_on_disk
from vidrel.video.crops import read_squares


def compute(job: Job) -> Outcomes:
    device = Device.choose(job.settings.runtime)
    clip = Clip(weights_on_disk("clip"), device)

    def squares(task: Task) -> Iterator[torch.Tensor]:
        regions, aspect = task.read("regions", Regions), task.read("sample", Timeline).pixel_aspect
        crops = read_squares(
            task.path, regions.frames, regions.boxes, clip.side, aspect, device.name
        )
        yield from job.metered(crops, len(regions.frames))

    sources = ((task, squares(task)) for task in job.tasks)
    for task, rows in map_batched(clip.images, sources, device.batch_size(on_cpu=8, on_gpu=256)):
        yield task, rows if isinstance(rows, VideoError) else Features(np.array(rows, np.float16))
