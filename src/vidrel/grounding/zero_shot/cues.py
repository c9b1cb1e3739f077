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

_GOES = (
    r"\b((walk|head|cross|turn|go|travel|fly)(s|es|l?ing|l?ed)?|(mov|driv|rid|com)(es?|ing|ed)"
    r"|(run|swim|trot|step)(s|[nmtp]ing)?|flies)\b"
)
_VIEW = r"(the camera|the viewer|us)\b"
_GROUP = r"(group|formation|line|others)"
_OF_A_THING = rf"( side)? of (?!the (picture|frame|image|screen|shot|scene|view|{_GROUP}))"


def _heading(side: str, other: str) -> str:
    onwards = rf"{_GOES} (\w+ ){{0,3}}?to(wards?)? the {side}\b(?!{_OF_A_THING})"
    plainly = rf"{_GOES} (off |back )?{side}\b(?! of| to)|{_GOES} (\w+ )?from the {other}"
    return rf"{other}[ -]to[ -](the )?{side}|{side}wards?|{onwards}|{plainly}"


# In this order, each taking the words that it matches: `from left to right` names no place.
MOTIONS = {
    "rightwards": _heading("right", "left"),
    "leftwards": _heading("left", "right"),
    "nearing": rf"(towards?|approach\w*|{_GOES} (up )?to) {_VIEW}|com\w+ closer",
    "receding": rf"(?<!st )away from {_VIEW}|{_GOES} (away(?! from)|into the distance)",
    "rising": r"\b(jump|leap|climb|rise?)(s|ing|ed)?\b|(stand|get)\w* up",
    "sinking": r"\b(sit|lie|lying|kneel|bend)\w* down|\b(fall|crouch|squatt?)(s|es|ing)?\b",
    "still": r"\b((stand|wait|stay|sitt?)(s|ing)?|parked|still|stationary|stop(s|ped|ping))\b",
    "fast": r"\b(run(s|ning)?|sprint(s|ing)?|rac(es|ing)|fast(er|est)?|quickly)\b",
    "moving": rf"\b{_GOES}",
}
PLACES = {
    "left": rf"\bleft(-?most|-hand)?\b(?!{_OF_A_THING})",
    "right": rf"\bright(-?most|-hand)?\b(?!{_OF_A_THING}| (next|behind|in|after))",
    "high": r"\b(highest|higher|upper\w*|topmost|(the|^) ?top)\b(?! of a)|^top\b",
    "low": r"\b(lowest|lower|bottom\w*)\b",
    "central": r"\b(middle|cent(re|er|ral))\b(?!-)",
    "large": r"\b(larg(e|er|est)|big(ger|gest)?|tall(er|est)?|foreground)\b"
    rf"|\b(clos|near)(est|er) ((to )?{_VIEW}|(?!to|the))",
    "small": r"\b((small|short)(er|est)|small|little|tiny|distant|background|in the distance)\b"
    rf"|\b(far|f[au]rthest) (away|from {_VIEW})",
    "leading": rf"\b(leader|(leading|lead|ahead|front)( of)?( the {_GROUP}|$| (?!of|a |an |the )))",
    "trailing": r"\btrail\w*( behind| the others|$)|^trailing"
    rf"|\b(rearmost|(back|rear|tail) of the {_GROUP}|at the (back|rear))\b",
    "earliest": r"(?<!at )\bfirst\b",
    "latest": r"\blast\b",
}
ORDINALS = ("second", "third", "fourth", "fifth")
EARLY = r"\b(at (the )?(start|beginning|first)|starts|begins|initially)\b"
LATE = r"\b(at the end|ends|finally|finishes)\b"
DECISIVENESS = 1.5  # logits for one standard deviation among the candidates
DOUBT = 0.1  # that a motion is missed, or misread


def without_places(name: str) -> str:
    """A crop shows no size or place, so `largest dog` is just `dog` to CLIP."""
    return " ".join(re.sub("|".join([*PLACES.values(), *ORDINALS]), "", name).split()) or name


@dataclass(frozen=True)
class Cues:
    motions: list[str]
    places: list[str]
    rank: int  # in its place: 1 for `the second from the left`
    when: slice  # the tenths of a track's life in which its place is meant

    @classmethod
    def of(cls, text: str) -> "Cues":
        when = (
            slice(1)
            if re.search(EARLY, text)
            else slice(9, 10)
            if re.search(LATE, text)
            else slice(10)
        )
        text = re.sub(rf"\b(not|never) {_GOES}", "still", text)
        text = re.sub(r"\b(not|never) .*?(?=\b(and|but|then)\b|,|$)", "", text)
        found = []
        for name, pattern in (MOTIONS | PLACES).items():
            text, count = re.subn(pattern, "", text)
            found += [name] * bool(count)
        rank = next((n for n, word in enumerate(ORDINALS, 1) if word in text.split()), 0)
        places = [name for name in found if name in PLACES] or ["earliest"] * bool(rank)
        return cls([name for name in found if name in MOTIONS], places, rank, when)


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
        return expit(margins[name] / 0.04)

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
            values = self._places(cues, weights)[name]
            mean = np.average(values, weights=weights)
            spread = np.sqrt(np.average((values - mean) ** 2, weights=weights)) + 0.02
            ranked = np.sort(values[weights >= 0.2 * weights.max()])[::-1]
            off = values - ranked[min(cues.rank, len(ranked) - 1)]
            fits *= np.exp(
                -DECISIVENESS * np.abs(off if cues.rank else np.minimum(off, 0)) / spread
            )
        return fits

    def _places(self, cues: Cues, weights: Floats) -> dict[str, Floats]:
        onsets = np.zeros(len(self.tracks))  # of the motion named, or else of the track
        found, headings = np.zeros((len(self.tracks), 4)), np.zeros((len(self.tracks), 2))
        for n, frames in enumerate(self.frames):
            if len(frames):
                tenths = frames[np.linspace(0, len(frames) - 1, 10).round().astype(int)]
                found[n] = self.tracks[n].boxes_at(tenths[cues.when]).mean(axis=0)
                headings[n] = self._rates[n][:, :2].mean(axis=0)
                doing = self.motion(n, cues.motions[0]) if cues.motions else np.ones(1)
                onsets[n] = frames[np.argmax(doing >= 0.8 * doing.max())] / self.timeline.frames
        picture = np.array([self.timeline.width, self.timeline.height])
        centres, size = boxes.centre(found) / picture, np.log(boxes.scale(found)) / 4
        ahead, (x, y) = centres @ unit(weights @ headings), centres.T
        middle = (np.average(x, weights=weights) + 0.5) / 2
        values = -x, x, -y, y, -np.abs(x - middle), size, -size, ahead, -ahead, -onsets, onsets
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
