"""Training examples: pairs' windows with their labels, streamed a few videos at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vidrel.core.arrays import Bools, Ints, groups
from vidrel.core.relations import Relations
from vidrel.relations.network import HIDDEN, Network
from vidrel.relations.scene import Scene
from vidrel.relations.sequences import Batch, Sequences, collate
from vidrel.runtime.streaming import Remembered, shuffled_batches

SHUFFLED_VIDEOS = 64  # in memory at a time

LoadVideo = Callable[[], tuple[Scene, Relations]]
Labelled = tuple[Sequences, list[Ints]]  # with targets; and the chunks with a labelled window


@dataclass(frozen=True)
class Examples:
    """Only the names given here reach training: other labels might as well not be in the files."""

    objects: Sequence[str]
    predicates: Sequence[str]
    network: Network
    device: str

    @cached_property
    def labelled(self) -> Callable[[LoadVideo], Labelled]:
        return Remembered[LoadVideo, Labelled](
            lambda load: self._label(*load()), lambda found: found[0].nbytes
        )

    def _label(self, scene: Scene, truth: Relations) -> Labelled:
        known = {name: index for index, name in enumerate(self.objects)}
        classes = np.array([known.get(name, HIDDEN) for name in scene.labels.names], np.int64)
        names = [name if name in known else "" for name in scene.labels.names]
        sequences = self.network.sequences(
            replace(scene, labels=replace(scene.labels, names=names))
        )
        targets, labelled = window_targets(scene, truth, self.predicates)
        sequences.by_step.update(
            targets=targets,
            labelled=labelled,
            # So that a few long, crowded videos do not drown the rest.
            weights=(labelled / np.sqrt(max(labelled.sum(), 1))).astype(np.float32),
            classes=classes[scene.regions.pair_tracks],
        )
        return sequences, [chunk for chunk in sequences.chunks if labelled[chunk].any()]

    def batches(
        self, videos: Sequence[LoadVideo], size: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        def chunks_of(load: LoadVideo) -> list[tuple[Sequences, Ints]]:
            sequences, chunks = self.labelled(load)
            return [(sequences, chunk) for chunk in chunks]

        for batch in shuffled_batches(videos, chunks_of, SHUFFLED_VIDEOS, size, random):
            if len(batch) > 1:  # batch norm needs two
                yield collate([owner.sequence(chunk) for owner, chunk in batch], self.device)


def window_targets(
    scene: Scene, truth: Relations, predicates: Sequence[str]
) -> tuple[Bools, Bools]:
    """[pair rows, predicates]: which hold for most of the window. And whether anyone looked.

    VidVRD labels only some stretches of a video, and a window outside them is no negative.
    """
    regions, frames = scene.regions, scene.timeline.frames
    truth = truth.take(np.flatnonzero(np.isin(truth.predicates, predicates)))
    columns = np.array([predicates.index(name) for name in truth.predicates], np.int64)
    targets = np.zeros((len(regions.pair_spans), len(predicates)), bool)
    for same in groups(np.c_[truth.tracks, columns]):
        rows = np.flatnonzero((regions.pair_tracks == truth.tracks[same[0]]).all(axis=1))
        targets[rows, columns[same[0]]] = _mostly_in(
            regions.pair_spans[rows], truth.spans[same], frames
        )
    return targets, _mostly_in(regions.pair_spans, truth.spans, frames)


def _mostly_in(windows: Ints, spans: Ints, frames: int) -> Bools:
    """Whether the spans cover most of each window, or the window most of a brief span."""
    covered = np.zeros(frames + 1, np.int64)
    for start, end in spans:
        covered[start + 1 : end + 1] = 1
    shared = np.minimum(windows[:, 1:], spans[:, 1]) - np.maximum(windows[:, :1], spans[:, 0])
    holds_one = (2 * shared > np.diff(spans)[:, 0]).any(axis=1)
    return holds_one | (2 * np.diff(covered.cumsum()[windows])[:, 0] > np.diff(windows)[:, 0])
