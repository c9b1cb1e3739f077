from vidrel.core.regions import Features, Regions
from vidrel.core.tracks import Labels, TrackSet
from vidrel.encoders.clip import Clip
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task, weights_on_disk
from vidrel.tracking.labels import label_by_clip, label_tracks


def compute(job: Job) -> Outcomes:
    objects, detector = job.step.settings["objects"], job.step.settings["detector"]
    clip = Clip(weights_on_disk("clip"), Device.choose(job.settings.runtime), text_only=True)

    def labels(task: Task) -> Labels:
        tracks, regions = task.read("track", TrackSet), task.read("regions", Regions)
        features = task.read("embed", Features)
        if detector == "ignore":
            return label_by_clip(len(tracks), regions, features, objects, clip.texts)
        return label_tracks(tracks, regions, features, objects, clip.texts, detector == "weigh")

    return job.each(labels)
