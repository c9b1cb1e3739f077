"""What a sentence says that boxes can show: where in the picture, how large, which way."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from vidrel.core import boxes
from vidrel.core.arrays import Floats, Ints, unit
from vidrel.core.timeline import Timeline
from vidrel.core.tracks import TrackSet

_GOES = r"(?:walk|run|mov|go|head|driv|rid|fl|swim|cross|trot|com|turn|travel|step)\w*"
_BY = rf"{_GOES}(?: \w+){{0,3}}? "
_NOT_OF_A_THING = r"(?! (side )?of (?!the (picture|frame|image|screen|shot|scene|view|group)))"
# In this order, each taking the words that it matches: `from left to right` names no place.
MOTIONS = {
    "rightwards": rf"left to (the )?right|rightwards?|{_GOES} (\w+ )?(to(wards?)? the )?right\b(?! of)|{_GOES} (\w+ )?from the left",
    "leftwards": rf"right to (the )?left|leftwards?|{_GOES} (\w+ )?(to(wards?)? the )?left\b(?! of)|{_GOES} (\w+ )?from the right",
    "nearing": r"(towards?|at|to|approach\w*) (the camera|the viewer|us)\b(?<!closest to the camera)(?<!nearest to the camera)|com\w+ closer",
    "receding": rf"away from (the camera|the viewer|us)|{_GOES} (away(?! from)|into the distance)",
    "rising": r"\b(jump|leap|climb|ris)\w*|(stand|get)\w* up",
    "sinking": r"\b(sit|lie|lying|kneel|bend)\w* down|\b(fall|crouch|squat)\w*",
    "still": r"\b(stand(s|ing)?|wait\w*|parked|still|stationary|stop\w*|stay\w*|sit(s|ting)?)\b",
    "fast": r"\b(run(s|ning)?|sprint\w*|rac(es|ing)|fast\w*|quickly)\b",
    "moving": rf"\b{_GOES}",
}
PLACES = {
    "left": rf"\bleft(most|-most|-hand)?\b{_NOT_OF_A_THING}",
    "right": rf"\bright(most|-most|-hand)?\b{_NOT_OF_A_THING}",
    "high": r"\b(highest|upper\w*|topmost|(at|near) the top)\b",
    "low": r"\b(lowest|lower|bottom\w*)\b",
    "central": r"\b(middle|cent(re|er|ral))\b(?!-)",
    "large": r"\b(larg|bigg?)(e|er|est)?\b|\btall(er|est)?\b|foreground|(clos|near)(est|er) (to )?the camera|\b(closest|nearest) (?!to)",
    "small": r"\b(small|short)(er|est)\b|\b(small|little|tiny|distant)\b|background|in the distance|f[au]r(thest)? (from the camera|away)",
    "leading": r"\b(lead(s|ing|er)?|ahead|in front)\b(?! (of )?(a|the) (?!group|formation|others))|front of the (group|formation)",
    "trailing": r"\b(trail\w*|rearmost|(back|rear|tail) of the (group|formation|line)|at the (back|rear))\b",
}
EARLY = r"\b(at (the )?(start|beginning|first)|starts|begins|initially)\b"
LATE = r"\b(at the end|ends|finally|finishes)\b"
DECISIVENESS = 3.0  # logits for one standard deviation among the candidates
DOUBT = 0.1  # that a motion is missed, or misread


@dataclass(frozen=True)
class Cues:
    motions: list[str]
    places: list[str]
    when: slice  # the tenths of a track's life in which its place is meant

    @classmethod
    def of(cls, text: str) -> "Cues":
        when = (
            slice(3)
            if re.search(EARLY, text)
            else slice(7, 10)
            if re.search(LATE, text)
            else slice(10)
        )
        found = []
        for name, pattern in (MOTIONS | PLACES).items():
            text, count = re.subn(pattern, "", text)
            found += [name] * bool(count)
        return cls([n for n in found if n in MOTIONS], [n for n in found if n in PLACES], when)


@dataclass(frozen=True)
class Paths:
    """The tracks' boxes at some frames each, against which cues are checked."""

    timeline: Timeline
    tracks: TrackSet
    frames: list[Ints]  # for each track; none if it is out of the question

    def motion(self, track: int, name: str) -> Floats:
        """From 0 to 1, at each of the track's frames."""
        (across, down, growth), speed = self._rates[track].T, np.hypot(*self._rates[track].T[:2])
        margins = {
            "rightwards": across - 0.15,
            "leftwards": -across - 0.15,
            "nearing": 4 * growth - 0.1,
            "receding": -4 * growth - 0.1,
            "rising": -down - 0.2,
            "sinking": down - 0.1,
            "still": 0.25 - speed,
            "fast": (speed - 1.2) / 3,
            "moving": speed + 4 * np.abs(growth) - 0.15,
        }
        return expit(margins[name] / 0.08)

    def fit(self, cues: Cues, candidates: Floats) -> Floats:
        """From 0 to 1 for each track. A place is judged among the likely `candidates`."""
        fits = np.ones(len(self.tracks))
        for name in cues.motions:
            shares = [
                self.motion(n, name).mean() if len(f) else 0 for n, f in enumerate(self.frames)
            ]
            fits *= DOUBT + (1 - DOUBT) * np.sqrt(shares)
        weights = candidates * fits + 1e-9
        for name in cues.places:
            values = self._places(cues.when, weights)[name]
            mean = np.average(values, weights=weights)
            spread = np.sqrt(np.average((values - mean) ** 2, weights=weights)) + 0.02
            best = values[weights >= 0.2 * weights.max()].max()
            fits *= np.exp(DECISIVENESS * np.minimum(values - best, 0) / spread / 2)
        return fits

    def _places(self, when: slice, weights: Floats) -> dict[str, Floats]:
        found, headings = np.zeros((len(self.tracks), 4)), np.zeros((len(self.tracks), 2))
        for n, frames in enumerate(self.frames):
            if len(frames):
                tenths = frames[np.linspace(0, len(frames) - 1, 10).round().astype(int)]
                found[n] = self.tracks[n].boxes_at(tenths[when]).mean(axis=0)
                headings[n] = self._rates[n][:, :2].mean(axis=0)
        picture = np.array([self.timeline.width, self.timeline.height])
        centres, size = boxes.centre(found) / picture, np.log(boxes.scale(found)) / 4
        ahead, (x, y) = centres @ unit(weights @ headings), centres.T
        middle = (np.average(x, weights=weights) + 0.5) / 2
        values = -x, x, -y, y, -np.abs(x - middle), size, -size, ahead, -ahead
        return dict(zip(PLACES, values, strict=True))

    @cached_property
    def _rates(self) -> list[Floats]:
        """Velocity in box scales, and growth, over the second round each frame."""
        times, rates = self.timeline.times, []
        for track, frames in zip(self.tracks, self.frames, strict=True):
            around = np.searchsorted(times, times[frames] + np.array([[-0.5], [0.5]]))
            before, after = np.clip(around, track.start, track.end - 1)
            first, last = track.boxes_at(before), track.boxes_at(after)
            moved = boxes.centre(last) - boxes.centre(first)
            moved -= self.timeline.camera[after] - self.timeline.camera[before]
            growth = np.log(boxes.scale(last) / boxes.scale(first))
            change = np.c_[moved / boxes.scale((first + last) / 2)[:, None], growth]
            rates.append(change / np.maximum(times[after] - times[before], 0.2)[:, None])
        return rates
