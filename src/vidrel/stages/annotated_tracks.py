from vidrel.core.errors import VideoError
from vidrel.core.timeline import Timeline
from vidrel.core.tracks import TrackSet
from vidrel.stages.job import Job, Outcomes, Task
from vidrel.stages.truth import annotation_of, own_inputs

__all__ = ["compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    def tracks(task: Task) -> TrackSet:
        annotation, timeline = annotation_of(job, task), task.read("sample", Timeline)
        if problem := timeline.mismatch(*annotation.video_facts):
            raise VideoError(f"{job.plan.annotations(job.step.part)[task.video.id]}: {problem}")
        return annotation.tracks

    return job.each(tracks)
