"""What a relation model is given, and what it must do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from vidrel.core import boxes
from vidrel.core.arrays import Floats, groups
from vidrel.core.errors import RunError
from vidrel.core.regions import Captions, Features, Regions
from vidrel.core.timeline import Timeline
from vidrel.core.tracks import Labels, TrackSet


@dataclass(frozen=True)
class Scene:
    """One video's cached results."""

    timeline: Timeline
    tracks: TrackSet
    labels: Labels
    regions: Regions
    features: Features | None = None
    captions: Captions | None = None

    @property
    def pixels(self) -> Floats:
        if not self.features:
            raise RunError("These weights read pixels: set dataset.open_videos to true.")
        return self.features.vectors

    def pair_confidence(self) -> Floats:
        """That both tracks are real and rightly named."""
        # With no class to start from, CLIP spreads over many names even for a plain object.
        sure = self.tracks.scores * np.where(self.tracks.votes.any(axis=1), self.labels.scores, 1)
        return sure[self.regions.pair_tracks].prod(axis=1)

    def pair_paths(self, samples: int) -> tuple[Floats, Floats]:
        """Boxes [pairs, subject and object, samples, 4] across each window, and their times.

        The camera is held where it is in the window's middle, and pixels are made square.
        """
        spans = self.regions.pair_spans
        frames = np.linspace(spans[:, 0], spans[:, 1] - 1, samples, axis=1).round().astype(int)
        paths: Floats = np.zeros((len(spans), 2, samples, 4))
        for role, tracks in enumerate(self.regions.pair_tracks.T):
            for rows in groups(tracks):
                paths[rows, role] = self.tracks[tracks[rows[0]]].boxes_at(frames[rows])
        camera = self.timeline.camera[frames]
        paths = boxes.shift(paths, (camera[:, [samples // 2]] - camera)[:, None])
        return paths * ([self.timeline.pixel_aspect, 1] * 2), self.timeline.times[frames]


class RelationModel(Protocol):
    def score(self, scene: Scene, predicates: Sequence[str]) -> Floats:
        """[pairs, predicates], from 0 to 1: whether each holds in each pair's window."""
