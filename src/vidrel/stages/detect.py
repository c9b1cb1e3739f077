from collections.abc import Iterator

from vidrel.core.errors import VideoError
from vidrel.core.timeline import Timeline
from vidrel.runtime.batching import map_batched
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task, weights_on_disk
from vidrel.tracking.detection import Frame, FrameDetector
from vidrel.tracking.detectors import DETECTORS
from vidrel.video.decode import read_frames


def compute(job: Job) -> Outcomes:
    settings = job.settings
    device = Device.choose(settings.runtime)
    weights = weights_on_disk("detect") if job.step.models else None
    load = DETECTORS[settings.detect.kind]
    detector = FrameDetector(load(weights, device, settings.detect, job.step.settings["prompts"]))

    def frames(task: Task) -> Iterator[Frame]:
        timeline = task.read("sample", Timeline)
        pictures = job.metered(read_frames(task.path, timeline.sampled), len(timeline.sampled))
        for index, pixels in pictures:
            yield detector.prepare(index, pixels, timeline.pixel_aspect)

    sources = ((task, frames(task)) for task in job.tasks)
    for task, found in map_batched(detector, sources, device.batch_size(on_cpu=2, on_gpu=16)):
        yield task, found if isinstance(found, VideoError) else detector.collect(found)
