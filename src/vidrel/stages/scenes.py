from vidrel.core.regions import Captions, Features, Regions
from vidrel.core.timeline import Timeline
from vidrel.core.tracks import Labels, TrackSet
from vidrel.relations.scene import Scene
from vidrel.stages.job import Task


def read_scene(task: Task) -> Scene:
    tracks = task.read("track", TrackSet)
    return Scene(
        task.read("sample", Timeline),
        tracks,
        task.read("label", Labels) if "label" in task.inputs else tracks.own_labels(),
        task.read("regions", Regions),
        task.read("embed", Features) if "embed" in task.inputs else None,
        task.read("caption", Captions) if "caption" in task.inputs else None,
    )
