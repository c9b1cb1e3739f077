from vidrel.core.detections import Detections
from vidrel.core.timeline import Timeline
from vidrel.core.tracks import TrackSet
from vidrel.stages.job import Job, Outcomes, Task
from vidrel.tracking.tracker import track_video


def compute(job: Job) -> Outcomes:
    def tracks(task: Task) -> TrackSet:
        detections, timeline = task.read("detect", Detections), task.read("sample", Timeline)
        return track_video(detections, timeline, job.settings.track)

    return job.each(tracks)
