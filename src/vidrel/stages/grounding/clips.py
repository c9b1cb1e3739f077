from vidrel.core.timeline import Timeline
from vidrel.report.clips import Clips, cut_clips
from vidrel.stages.job import Job, Outcomes, Task
from vidrel.stages.rows import answers_by_model


def compute(job: Job) -> Outcomes:
    def clips(task: Task) -> Clips:
        return cut_clips(task.path, task.read("sample", Timeline), answers_by_model(task))

    return job.each(clips)
