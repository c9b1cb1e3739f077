from vidrel.core.tracks import TrackSet
from vidrel.stages.job import Job, Outcomes


def compute(job: Job) -> Outcomes:
    return job.each(lambda task: task.read("track", TrackSet).own_labels())
