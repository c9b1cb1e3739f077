from pathlib import Path

from vidrel.core.timeline import Timeline
from vidrel.core.tubes import Query, Tube
from vidrel.grounding.stored import load_network
from vidrel.grounding.tubedetr.grounder import Asked, answer
from vidrel.grounding.tubedetr.network import TubeDetr
from vidrel.grounding.tubedetr.published import load_published
from vidrel.grounding.tubedetr.shape import Shape
from vidrel.runtime.device import Device
from vidrel.runtime.speedups import fold_batch_norms
from vidrel.runtime.weights import loading
from vidrel.stages.grounding.asked import answer_each, own_inputs
from vidrel.stages.job import Job, Outcomes, Task, weights_on_disk

__all__ = ["compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    device = Device.choose(job.settings.runtime)
    weights, *text = map(weights_on_disk, job.step.models)
    with loading(weights) as file:
        if text:
            network = load_published(Path(file), text[0].folder)
        else:
            network = load_network(Path(file), "tubedetr", TubeDetr, Shape, None)
    fold_batch_norms(network)
    network.to(device.name)

    def tubes(task: Task, queries: list[Query]) -> dict[str, Tube]:
        with device.autocast():
            return answer(network, Asked(task.path, task.read("sample", Timeline), queries))

    return answer_each(job, tubes)
