from vidrel.core.errors import VideoError
from vidrel.core.tracks import Labels, TrackSet
from vidrel.stages.job import Job, Outcomes, Task


def compute(job: Job) -> Outcomes:
    def labels(task: Task) -> Labels:
        tracks = task.read("track", TrackSet)
        if len(nameless := tracks.ids[~tracks.votes.any(axis=1)]):
            raise VideoError(f"track {nameless[0]} has no class, and no video to tell it from")
        return tracks.own_labels()

    return job.each(labels)
