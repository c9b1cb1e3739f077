"""What the network reads: a sequence is one window of one pair, in both directions."""

import numpy as np

from vidrel.core import boxes
from vidrel.core.arrays import Floats, Ints
from vidrel.relations.compositional.geometry import SAMPLES
from vidrel.relations.scene import Scene
from vidrel.relations.sequences import Sequences


def window_pairs(scene: Scene, likeness: Floats, pixels: bool) -> Sequences:
    """`likeness` has a row for each track."""
    regions, timeline = scene.regions, scene.timeline
    picture = np.array([timeline.width * timeline.pixel_aspect, timeline.height])
    side = np.sqrt(picture.prod())
    paths, times = scene.pair_paths(SAMPLES)
    paths, times = paths / side, times - times.mean(axis=1, keepdims=True)
    centres, subjects = boxes.centre(paths), regions.pair_tracks[:, 0]
    views = regions.pair_regions[:, 3]

    seconds = np.maximum(times[:, -1:] - times[:, :1], 0.2)
    velocities = (centres[:, 0, -1] - centres[:, 0, 0]) / seconds
    drift = np.zeros((len(regions.frames), 2))
    np.add.at(drift, views, velocities)
    reach = np.sqrt(boxes.scale(paths * side).mean(axis=2).prod(axis=1)) / side
    apart = np.linalg.norm(centres[:, 1] - centres[:, 0], axis=-1).mean(axis=1) / reach
    by_step = {
        "paths": paths[:, 0],
        "times": times,
        "picture": np.tile(picture / side, (len(paths), 1)),
        "drift": drift[views] / np.bincount(views)[views, None],
        "crowd": _crowd(views * len(scene.tracks) + subjects, np.arcsinh(apart)),
        "likeness": likeness[subjects],
    }
    by_step = {name: values.astype(np.float32) for name, values in by_step.items()}
    by_region = {"pixels": scene.pixels} if pixels else {}
    both_ways = np.lexsort([*np.sort(regions.pair_tracks).T, *regions.pair_spans.T, views])
    return Sequences(list(both_ways.reshape(-1, 2)), by_step, by_region, regions.pair_regions)


def _crowd(subjects: Ints, apart: Floats) -> Floats:
    """Labellers pass over a far partner when there is a near one."""
    _, same, partners = np.unique(subjects, return_inverse=True, return_counts=True)
    nearest = np.full(len(partners), np.inf)
    np.minimum.at(nearest, same, apart)
    return np.c_[np.log(partners[same]), apart - nearest[same]]
