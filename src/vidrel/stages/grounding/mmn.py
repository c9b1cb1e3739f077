from collections.abc import Sequence
from pathlib import Path

from vidrel.core.regions import Features, Regions
from vidrel.core.tracks import TrackSet
from vidrel.core.tubes import Query, Tube
from vidrel.grounding.mmn.grounder import Candidates, answer, find_candidates
from vidrel.grounding.mmn.network import Mmn
from vidrel.grounding.mmn.shape import Shape
from vidrel.grounding.stored import load_network
from vidrel.runtime.device import Device
from vidrel.runtime.weights import loading
from vidrel.stages.grounding.asked import answer_each, own_inputs
from vidrel.stages.job import Job, Outcomes, Task, planned_weights, weights_on_disk

__all__ = ["candidates", "compute", "own_inputs"]


def compute(job: Job) -> Outcomes:
    device = Device.choose(job.settings.runtime)
    with loading(weights_on_disk(job.step.models[0]), "grounding") as file:
        network = load_network(Path(file), "mmn", Mmn, Shape, planned_weights("clip"))
    network.to(device.name)

    def tubes(task: Task, queries: list[Query]) -> dict[str, Tube]:
        found = candidates(task, queries, job.step.settings["tubes"], network.shape)
        with device.autocast():
            return answer(network, found)

    return answer_each(job, tubes)


def candidates(
    task: Task, queries: Sequence[Query], classes: Sequence[str], shape: Shape
) -> list[Candidates]:
    scene = (
        task.read("track", TrackSet),
        task.read("regions", Regions),
        task.read("embed", Features),
    )
    return find_candidates(*scene, queries, classes, shape.parts)
