"""What the network reads: each pair's successive windows."""

import numpy as np

from vidrel.core import boxes
from vidrel.core.arrays import Floats, groups
from vidrel.core.regions import Captions, Regions
from vidrel.relations.scene import Scene
from vidrel.relations.sequences import Sequences

SAMPLES = 5
MOTION_WIDTH = 10 * SAMPLES + 12 * (SAMPLES - 1)


def pair_sequences(scene: Scene, max_windows: int) -> Sequences:
    regions, timeline = scene.regions, scene.timeline
    chunks = []
    for rows in regions.chains():
        window = np.unique(regions.pair_spans[rows], axis=0, return_inverse=True)[1].ravel()
        parts = -(-(window[-1] + 1) // max_windows)
        chunks += [rows[part] for part in groups(window * parts // (window[-1] + 1))]
    size = np.array([timeline.width, timeline.height] * 2, np.float32)
    by_region = {"pixels": scene.pixels, "places": regions.boxes / size}
    if scene.captions:
        by_region["captions"] = _nearest_captions(regions, scene.captions)
    times = timeline.times[regions.frames[regions.pair_regions[:, 0]]].astype(np.float32)
    by_step = {"motion": motion_features(*scene.pair_paths(SAMPLES)), "times": times}
    return Sequences(chunks, by_step, by_region, regions.pair_regions)


def motion_features(paths: Floats, times: Floats) -> Floats:
    """Where the two are relative to each other across a window, and how each moves and grows."""
    subject, target = paths[:, 0], paths[:, 1]
    centres, sizes = boxes.centre(paths), np.log(np.maximum(boxes.size(paths), 1))
    reach = np.sqrt(boxes.scale(paths).mean(axis=-1).prod(axis=1))[:, None, None]
    offset = (centres[:, 1] - centres[:, 0]) / reach
    distance = np.linalg.norm(offset, axis=-1, keepdims=True)
    direction = offset / np.maximum(distance, 1e-3)
    overlaps = [
        boxes.iou(subject, target),
        boxes.covered(subject, target),
        boxes.covered(target, subject),
    ]
    relative = [offset, direction, distance, sizes[:, 0] - sizes[:, 1], np.stack(overlaps, axis=-1)]

    seconds = np.maximum(np.diff(times), 1e-2)[:, None, :, None]
    velocity = np.diff(centres, axis=2) / seconds / reach[..., None]
    speed = np.linalg.norm(velocity, axis=-1, keepdims=True)
    closing = (velocity * direction[:, None, 1:]).sum(axis=-1, keepdims=True)
    each = [velocity, speed, closing, np.diff(sizes, axis=2) / seconds]
    flat = [part.reshape(len(paths), np.prod(part.shape[1:])) for part in relative + each]
    return np.arcsinh(np.concatenate(flat, axis=1)).astype(np.float32)


def _nearest_captions(regions: Regions, captions: Captions) -> Floats:
    """For each region, the caption of the same tracks that is closest in time; else zeros."""
    vectors = np.zeros((len(regions.frames), captions.vectors.shape[1]), np.float16)
    caption_of = np.full(len(regions.frames), -1)
    caption_of[captions.regions] = np.arange(len(captions.regions))
    for rows in groups(regions.tracks):
        if len(captioned := rows[caption_of[rows] >= 0]):
            frames = regions.frames[captioned]
            nearest = np.searchsorted((frames[1:] + frames[:-1]) / 2, regions.frames[rows])
            vectors[rows] = captions.vectors[caption_of[captioned[nearest]]]
    return vectors
