from vidrel.core.relations import Relations
from vidrel.encoders.clip import Clip
from vidrel.relations.association import likely_spans, merge_windows
from vidrel.relations.compositional.everyday import for_everyday
from vidrel.relations.conflicts import without_conflicts
from vidrel.relations.learned import LearnedModel
from vidrel.runtime.device import Device
from vidrel.stages.job import Job, Outcomes, Task, weights_on_disk
from vidrel.stages.scenes import read_scene


def compute(job: Job) -> Outcomes:
    how, device = job.step.settings, Device.choose(job.settings.runtime)
    clip_weights, weights = map(weights_on_disk, job.step.models)
    clip = Clip(clip_weights, device, text_only=True)
    learned = LearnedModel.load(how["model"], clip, device, weights)
    predicates, is_benchmark = how["predicates"], how["novel"] is not None
    model = learned if is_benchmark else for_everyday(learned, clip.texts)

    true_boxes = "track@annotated" in job.step.needs

    def relations(task: Task) -> Relations:
        scene = read_scene(task)
        scores = model.score(scene, predicates) * scene.pair_confidence()[:, None]
        windows = scene.regions, scene.timeline.times, scores, predicates
        if is_benchmark:
            return likely_spans(*windows, [predicates, how["novel"]], true_boxes)
        return without_conflicts(merge_windows(*windows, how["min_score"]), scene.timeline.times)

    return job.each(relations)
