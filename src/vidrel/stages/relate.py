from vidrel.core.regions import Features, Regions
from vidrel.core.relations import Relations
from vidrel.core.timeline import Timeline
from vidrel.core.tracks import Labels, TrackSet
from vidrel.encoders.clip import Clip
from vidrel.relations.association import merge_windows
from vidrel.relations.models import MODELS
from vidrel.relations.scene import Scene
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task


def compute(job: Job) -> Outcomes:
    settings = job.settings
    clip = Clip(job.weights("clip"), Device.choose(settings.runtime), text_only=True)
    model = MODELS[settings.relate.model](clip.texts)

    def relations(task: Task) -> Relations:
        scene = Scene(
            task.read("sample", Timeline),
            task.read("track", TrackSet),
            task.read("label", Labels),
            task.read("regions", Regions),
            task.read("embed", Features),
        )
        scores = model.score(scene, settings.predicates) * scene.pair_confidence()[:, None]
        return merge_windows(scene.regions, scores, settings.predicates, settings.relate.min_score)

    return job.each(relations)
