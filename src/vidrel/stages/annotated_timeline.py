"""`sample` for a benchmark that is run without its videos."""

import numpy as np

from vidrel.core.timeline import Timeline
from vidrel.stages.job import Job, Outcomes, Task
from vidrel.stages.truth import annotation_of, own_inputs

__all__ = ["compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    def timeline(task: Task) -> Timeline:
        annotation, no_frames = annotation_of(job, task), np.zeros(0, np.int64)
        width, height, frames = annotation.video_facts
        times = np.arange(frames + 1) / annotation.fps
        return Timeline(width, height, 1.0, times, no_frames, np.zeros((frames, 2)), no_frames)

    return job.each(timeline)
