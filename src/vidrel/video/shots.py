"""Shot cuts and camera motion, from a thumbnail of every frame."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy import fft

from vidrel.core.arrays import Floats, Ints, Pixels

THUMBNAIL = (128, 96)  # width, height
BLOCK = 4  # pictures are compared in blocks of this many pixels, which forgives small movements
CUT_CHANGE = 0.33  # unrelated pictures differ by about 0.7
CUT_CONTRAST = 1.8  # how far a cut stands above the changes around it
NEIGHBOURHOOD_S = 0.25
LONGEST_FLASH = 3  # frames
ANCHOR_FRAMES = 30

_WINDOW = np.outer(np.hanning(THUMBNAIL[1]), np.hanning(THUMBNAIL[0])).astype(np.float32) ** 0.5


@dataclass(frozen=True)
class _View:
    blurred: Floats  # the mean of the block that starts at each pixel
    phase: np.ndarray

    @classmethod
    def of(cls, thumbnail: Pixels) -> "_View":
        colour = thumbnail.astype(np.float32)
        grey = colour @ np.ones(3, np.float32)
        spectrum = fft.rfft2((grey - grey.mean()) * _WINDOW)
        for step in (1, 2):
            colour = colour[step:] + colour[:-step]
            colour = colour[:, step:] + colour[:, :-step]
        return cls(colour / BLOCK**2, spectrum / (np.abs(spectrum) + 1))


class ShotFinder:
    """Feed it every frame's thumbnail, then ask for the cuts and the camera's path."""

    def __init__(self) -> None:
        self._recent: deque[_View] = deque(maxlen=LONGEST_FLASH + 1)
        self._changes: list[float] = []
        self._shifts: list[Floats] = []
        # Motion is measured from an anchor frame, so that a still camera's errors don't add up.
        self._anchor: _View | None = None
        self._from_anchor: Floats = np.zeros(2)

    def add(self, thumbnail: Pixels) -> None:
        view = _View.of(thumbnail)
        offset = _phase_correlate(self._anchor or view, view)
        previous = self._recent[-1] if self._recent else view
        change, shift = _compare(previous, view, offset - self._from_anchor)
        self._from_anchor = offset
        if len(self._changes) % ANCHOR_FRAMES == 0 or abs(offset).max() > 1 or change > 0.1:
            self._anchor, self._from_anchor = view, np.zeros(2)
        self._changes.append(change)
        self._shifts.append(shift)
        if change > CUT_CHANGE:
            self._forgive_flash(view)
        self._recent.append(view)

    def cuts(self, times: Floats) -> Ints:
        """A fast pan changes many frames in a row; a cut changes one."""
        changes, cuts = np.array(self._changes), []
        for frame in np.flatnonzero(changes > CUT_CHANGE):
            first, last = np.searchsorted(times, times[frame] + NEIGHBOURHOOD_S * np.array([-1, 1]))
            before = changes[max(min(first, frame - 2), 1) : frame]
            after = changes[frame + 1 : max(last, frame + 3)]
            around = np.sort([0, 0, *before, *after])
            if changes[frame] > CUT_CONTRAST * around[-2]:  # the largest may be another cut
                cuts.append(frame)
        return np.array(cuts, np.int64)

    def camera(self, cuts: Ints, width: int, height: int) -> Floats:
        shifts = np.array(self._shifts) * (width, height) / THUMBNAIL
        shifts[cuts] = 0
        return shifts.cumsum(axis=0).astype(np.float32)

    def _forgive_flash(self, view: _View) -> None:
        """If the picture is back to what it was a moment ago, nothing between was a cut."""
        for age in range(2, len(self._recent) + 1):
            earlier = self._recent[-age]
            change, shift = _compare(earlier, view, _phase_correlate(earlier, view))
            if change < CUT_CHANGE / 2:
                self._changes[-age:] = [change] * age
                self._shifts[-age:] = [shift / age] * age
                return


def _compare(before: _View, after: _View, shift: Floats) -> tuple[float, Floats]:
    """How much the picture changed beyond a shift, and the shift if it explains anything."""
    still = _difference(before.blurred, after.blurred, 0, 0)
    x, y = np.round(shift).astype(int)
    moved = _difference(before.blurred, after.blurred, x, y) if x or y else still
    return (moved, shift) if moved <= still else (still, np.zeros(2))


def _phase_correlate(before: _View, after: _View) -> Floats:
    width, height = THUMBNAIL
    surface = fft.irfft2(after.phase * before.phase.conj(), (height, width))
    y, x = np.unravel_index(surface.argmax(), surface.shape)
    near = np.arange(-1, 2)
    peak = np.maximum(surface[np.ix_((y + near) % height, (x + near) % width)], 0)
    fraction = np.array([peak.sum(0) @ near, peak.sum(1) @ near]) / (peak.sum() + 1e-9)
    whole = (np.array([x, y]) + np.array(THUMBNAIL) // 2) % THUMBNAIL - np.array(THUMBNAIL) // 2
    return whole + fraction


def _difference(before: Floats, after: Floats, x: int, y: int) -> float:
    """Of the parts that overlap, as a share of their contrast and regardless of brightness."""
    height, width = before.shape[:2]
    a = before[max(-y, 0) : height - max(y, 0) : BLOCK, max(-x, 0) : width - max(x, 0) : BLOCK]
    b = after[max(y, 0) : height - max(-y, 0) : BLOCK, max(x, 0) : width - max(-x, 0) : BLOCK]
    a, b = a - a.mean(), b - b.mean()
    noise = 4  # grey levels: keeps a blank picture's grain from counting as change
    return float(np.abs(a - b).mean() / (np.abs(a).mean() + np.abs(b).mean() + noise))
