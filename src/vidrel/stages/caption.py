from collections.abc import Iterator

import numpy as np
import torch

from vidrel.core.arrays import Ints
from vidrel.core.errors import VideoError
from vidrel.core.regions import Captions, Regions
from vidrel.core.timeline import Timeline
from vidrel.encoders.captioner import SIDE, Captioner
from vidrel.encoders.clip import Clip
from vidrel.relations.caption_choice import regions_to_caption, with_context
from vidrel.runtime.batching import map_batched
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task, weights_on_disk
from vidrel.video.crops import read_squares


def compute(job: Job) -> Outcomes:
    settings = job.settings.caption
    device = Device.choose(job.settings.runtime)
    captioner = Captioner(weights_on_disk("caption"), device, settings)
    clip = Clip(weights_on_disk("clip"), device, text_only=True)

    def source(task: Task) -> tuple[tuple[Task, Ints], Iterator[torch.Tensor]]:
        regions, timeline = task.read("regions", Regions), task.read("sample", Timeline)
        chosen = regions_to_caption(regions, timeline, settings.every_s)
        frames, boxes = regions.frames[chosen], with_context(regions.boxes[chosen], timeline)
        crops = read_squares(task.path, frames, boxes, SIDE, timeline.pixel_aspect, device.name)
        return (task, chosen), job.metered(crops, len(chosen))

    size = device.batch_size(on_cpu=8, on_gpu=64)
    for (task, chosen), texts in map_batched(captioner, map(source, job.tasks), size):
        if isinstance(texts, VideoError):
            yield task, texts
        else:
            yield task, Captions(chosen, texts, clip.texts(texts).astype(np.float16))
