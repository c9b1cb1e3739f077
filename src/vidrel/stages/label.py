from vidrel.core.regions import Features, Regions
from vidrel.core.tracks import Labels, TrackSet
from vidrel.encoders.clip import Clip
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task
from vidrel.tracking.labels import label_tracks


def compute(job: Job) -> Outcomes:
    settings = job.settings
    clip = Clip(job.weights("clip"), Device.choose(settings.runtime), text_only=True)

    def labels(task: Task) -> Labels:
        tracks, regions = task.read("track", TrackSet), task.read("regions", Regions)
        features = task.read("embed", Features)
        overrule = not settings.dataset.tracks  # an imported label is the user's own word
        return label_tracks(tracks, regions, features, settings.objects, clip.texts, overrule)

    return job.each(labels)
