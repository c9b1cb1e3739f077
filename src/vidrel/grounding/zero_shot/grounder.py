"""Picks the track that fits a sentence, and then the span."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from vidrel.core import boxes
from vidrel.core.arrays import Floats, Ints
from vidrel.core.names import CLIP_SCALE, TextEncoder, with_article
from vidrel.core.spans import level_runs, sample_edges, span_ious
from vidrel.core.tubes import Query, Span, Tube, by_segment
from vidrel.grounding.zero_shot.cues import Cues, Paths, without_places
from vidrel.grounding.zero_shot.looks import Looks
from vidrel.grounding.zero_shot.sentence import Reading, Thing, read_sentence
from vidrel.relations.scene import RelationModel, Scene

UNSEEN_LINK = 0.1  # the chance of a link whose other end was not detected, or not paired
DEED_WEIGHT = 0.3  # logits for each of CLIP's, on what the target does
SALIENCE = 0.4  # the power of a track's size and time in view: people ask about what they noticed
BLURS_S = (0.5, 1.5)
DOUBT = 0.03  # that a cue is wrong at a moment


@dataclass(frozen=True)
class ZeroShot:
    relations: RelationModel
    encode: TextEncoder

    def answer(self, scene: Scene, queries: Sequence[Query]) -> dict[str, Tube]:
        looks, every_view = Looks(scene, self.encode), scene.regions.views(len(scene.tracks))
        answers: dict[str, Tube] = {}
        for segment, asked in by_segment(queries, scene.timeline.frames).items():
            views = [scene.regions.within(rows, segment) for rows in every_view]
            if any(map(len, views)):
                frames = [scene.regions.frames[rows] for rows in views]
                stretch = _Stretch(
                    scene, segment, views, Paths(scene.timeline, scene.tracks, frames)
                )
                answers |= {
                    q.id: self._tube(stretch, looks, read_sentence(q.sentence)) for q in asked
                }
        return answers

    def _tube(self, stretch: "_Stretch", looks: Looks, reading: Reading) -> Tube:
        scene, counts = stretch.scene, np.array(list(map(len, stretch.views)))
        cues = Cues.of(reading.own_words)
        fits = stretch.fit(looks, reading.target, cues)
        links, deeds = self._links(stretch, looks, reading), self._deeds(stretch, reading)
        for curves in filter(None, (links, deeds)):
            fits = fits * _relative(np.array([_high(curve) for curve in curves]), fits)
        seen = np.array([boxes.scale(scene.regions.boxes[rows]).sum() for rows in stretch.views])
        chosen = int(np.where(counts > 0, fits * seen**SALIENCE, -1).argmax())

        signs = [curves[chosen] for curves in (links, deeds) if curves]
        signs += [stretch.paths.motion(chosen, name) for name in cues.motions]
        span = stretch.span(chosen, signs)
        is_linked = links[chosen].max() if links else UNSEEN_LINK if reading.other else 1
        is_linked *= bool(reading.target.name or reading.rest)  # it says nothing
        score = float(fits[chosen] * np.sqrt(is_linked))
        return replace(Tube.along(scene.tracks[chosen], span), score=score)

    def _links(self, stretch: "_Stretch", looks: Looks, reading: Reading) -> list[Floats]:
        """For each view of each track, the chance that it is linked to the other thing named."""
        regions = stretch.scene.regions
        if not (reading.other and len(regions.pair_tracks)):
            return []
        own, other = (1, 0) if reading.other_acts else (0, 1)
        partners = stretch.fit(looks, reading.other, Cues.of(reading.other.name))
        holds = self.relations.score(stretch.scene, [reading.link])[:, 0]
        holds = DOUBT + (1 - DOUBT) * holds / max(holds.max(), 0.05)
        chances = np.zeros(len(regions.frames))
        rows = regions.pair_regions[:, own]
        np.maximum.at(chances, rows, holds * partners[regions.pair_tracks[:, other]])
        floor = UNSEEN_LINK * max(1 - partners.max(), 0.3)
        return [floor + (1 - floor) * chances[rows] for rows in stretch.views]

    def _deeds(self, stretch: "_Stretch", reading: Reading) -> list[Floats]:
        """For each view of each track, whether its crop shows what the sentence says of it."""
        if not reading.rest or reading.other_acts:
            return []
        noun = with_article(reading.target.noun or "thing")
        plain, full = self.encode([f"a photo of {noun}", f"a photo of {noun} {reading.rest}"])
        pixels = stretch.scene.pixels
        return [
            expit(DEED_WEIGHT * CLIP_SCALE * pixels[rows] @ (full - plain))
            for rows in stretch.views
        ]


@dataclass(frozen=True)
class _Stretch:
    scene: Scene
    segment: Span
    views: list[Ints]  # each track's crops in it
    paths: Paths

    def fit(self, looks: Looks, thing: Thing, cues: Cues) -> Floats:
        """From 0 to 1 for each track."""
        fits = looks.fit(replace(thing, name=without_places(thing.name))) * self.scene.tracks.scores
        fits = fits * [len(rows) > 0 for rows in self.views]
        return fits * self.paths.fit(cues, fits)

    def span(self, track: int, signs: list[Floats]) -> Span:
        """The span with the highest expected IoU, given curves that say when the sentence holds."""
        whole, frames = (
            Tube.along(self.scene.tracks[track], self.segment).span,
            self.paths.frames[track],
        )
        if not signs or len(frames) < 2:
            return whole
        times = self.scene.timeline.times
        chance = np.prod(
            [DOUBT + (1 - DOUBT) * sign / (sign.max() + 1e-9) for sign in signs], axis=0
        )
        hop_s = np.ptp(times[frames]) / (len(frames) - 1)
        curves = np.stack([gaussian_filter1d(chance, blur / hop_s) for blur in BLURS_S])
        first, end, chances = level_runs(curves)
        edges = sample_edges(frames, whole)
        spans = np.c_[edges[first], edges[end]]
        # The sentence is about one of the runs, and more likely a long one.
        start, stop = spans[(span_ious(spans) @ (chances * (end - first))).argmax()].tolist()
        return start, stop


def _high(curve: Floats) -> float:
    """An event need not last, but one view may be a fluke."""
    return float(np.quantile(curve, 0.75)) if len(curve) else 0.0


def _relative(values: Floats, fits: Floats) -> Floats:
    """Against the best among the likely tracks: these signs compare, and prove little alone."""
    return np.minimum(values / (values[fits >= 0.2 * fits.max()].max() + 1e-9), 1)
