from vidrel.core.tubes import Answers
from vidrel.grounding.fusion import fuse
from vidrel.stages.job import Job, Outcomes, Task


def compute(job: Job) -> Outcomes:
    def fused(task: Task) -> Answers:
        when, where = (task.read(step, Answers) for step in job.step.settings["sources"])
        fusion = fuse(when.tubes(), where.tubes(), job.step.settings["hold"])
        queries = list(zip(when.ids + where.ids, when.sentences + where.sentences, strict=True))
        return Answers.of(queries, fusion.tubes, True, fusion.temporal_only + fusion.spatial_only)

    return job.each(fused)
