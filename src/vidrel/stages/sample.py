from vidrel.stages.job import Job, Outcomes
from vidrel.video.sample import sample_video


def compute(job: Job) -> Outcomes:
    return job.each(lambda task: sample_video(task.path, job.settings.sample.fps, job.advance))
