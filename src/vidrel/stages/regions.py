from vidrel import config
from vidrel.core.regions import Regions
from vidrel.core.timeline import Timeline
from vidrel.core.tracks import TrackSet
from vidrel.relations.regions import find_regions
from vidrel.stages.job import Job, Outcomes, Task


def compute(job: Job) -> Outcomes:
    def regions(task: Task) -> Regions:
        tracks, timeline = task.read("track", TrackSet), task.read("sample", Timeline)
        return find_regions(tracks, timeline, config.Regions(**job.step.settings))

    return job.each(regions)
