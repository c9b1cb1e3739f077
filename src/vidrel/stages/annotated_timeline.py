"""`sample` for a benchmark that is run without its videos."""

from vidrel.core.timeline import Timeline
from vidrel.stages.job import Job, Outcomes, Task
from vidrel.stages.truth import annotation_of, own_inputs

__all__ = ["compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    def timeline(task: Task) -> Timeline:
        annotation = annotation_of(job, task)
        return Timeline.unseen(*annotation.video_facts, annotation.fps)

    return job.each(timeline)
