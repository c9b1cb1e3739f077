from vidrel.core.regions import Features, Regions
from vidrel.core.tracks import Labels, TrackSet
from vidrel.encoders.clip import Clip
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task
from vidrel.tracking.labels import label_tracks


def compute(job: Job) -> Outcomes:
    clip = Clip(job.weights("clip"), Device.choose(job.settings.runtime), text_only=True)

    def labels(task: Task) -> Labels:
        tracks, regions = task.read("track", TrackSet), task.read("regions", Regions)
        features = task.read("embed", Features)
        return label_tracks(tracks, regions, features, job.settings.objects, clip.texts)

    return job.each(labels)
