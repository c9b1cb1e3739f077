"""`sample` for a run that only scores and fuses given predictions, and so opens no video."""

from vidrel.core.errors import VideoError
from vidrel.core.timeline import Timeline
from vidrel.stages.grounding.asked import asked, own_inputs
from vidrel.stages.job import Job, Outcomes, Task

__all__ = ["compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    queries = asked(job.plan, "test")

    def timeline(task: Task) -> Timeline:
        query = queries[task.video.id][0]
        if not (query.width and query.height and query.frames and query.fps):
            raise VideoError(f"the annotation {query.id} does not give the video's size and length")
        return Timeline.unseen(query.width, query.height, query.frames, query.fps)

    return job.each(timeline)
