from vidrel.encoders.clip import Clip
from vidrel.grounding.zero_shot.grounder import ZeroShot
from vidrel.relations.compositional.everyday import for_everyday
from vidrel.relations.learned import LearnedModel
from vidrel.runtime.device import Device
from vidrel.stages.grounding.asked import answer_each, own_inputs
from vidrel.stages.job import Job, Outcomes, weights_on_disk
from vidrel.stages.scenes import read_scene

__all__ = ["compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    device = Device.choose(job.settings.runtime)
    clip_weights, weights = map(weights_on_disk, job.step.models)
    clip = Clip(clip_weights, device, text_only=True)
    relations = for_everyday(LearnedModel.load("compositional", clip, device, weights), clip.texts)
    grounder = ZeroShot(relations, clip.texts)
    return answer_each(job, lambda task, queries: grounder.answer(read_scene(task), queries))
