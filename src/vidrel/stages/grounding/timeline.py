"""`sample` for a run that only scores and fuses given predictions, and so opens no video."""

from vidrel.core.timeline import Timeline
from vidrel.stages.grounding.asked import asked, own_inputs
from vidrel.stages.job import Job, Outcomes, Task

__all__ = ["compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    queries = asked(job.plan, "test")

    def timeline(task: Task) -> Timeline:
        query = queries[task.video.id][0]
        # A test split may give only sentences. Then the video has no frames, and no times.
        return Timeline.unseen(
            query.width or 0, query.height or 0, query.frames or 0, query.fps or 1
        )

    return job.each(timeline)
