from vidrel.core.relations import Relations
from vidrel.encoders.clip import Clip
from vidrel.relations.association import merge_windows, submitted
from vidrel.relations.models import MODELS
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task, weights_on_disk
from vidrel.stages.scenes import read_scene


def compute(job: Job) -> Outcomes:
    how, device = job.step.settings, Device.choose(job.settings.runtime)
    clip_weights, *own_weights = map(weights_on_disk, job.step.models)
    clip = Clip(clip_weights, device, text_only=True)
    model = MODELS[how["model"]](clip, device, own_weights[0] if own_weights else None)
    predicates = how["predicates"]

    def relations(task: Task) -> Relations:
        scene = read_scene(task)
        scores = model.score(scene, predicates) * scene.pair_confidence()[:, None]
        found = merge_windows(scene.regions, scores, predicates, how["min_score"])
        return found if how["novel"] is None else submitted(found, predicates, how["novel"])

    return job.each(relations)
