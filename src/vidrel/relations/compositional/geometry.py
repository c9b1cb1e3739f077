"""A pair's boxes across a window, as the network's inputs.

Tensors are [pairs, 2, ...]: each of the two as the subject, so `flip(1)` gives its object.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from vidrel.core.wording import PLACES

SAMPLES = 7  # boxes a window: as many as the detector sees by default
OWN_WIDTH, PAIR_WIDTH = 37, 52
JITTER = 0.05  # of a box's side, at most
STRETCH = 0.15  # of the picture and of time


@dataclass(frozen=True)
class Geometry:
    """Lengths are in sides of a square as large as the picture."""

    paths: Tensor  # [pairs, 2, samples, 4]
    times: Tensor  # [pairs, 2, samples] seconds from the window's middle
    picture: Tensor  # [pairs, 2, 2] width and height
    drift: Tensor  # [pairs, 2, 2] the mean velocity of all boxes, which hints at the camera's
    crowd: Tensor  # [pairs, 2, 2] the subject's partners: how many, and how much nearer the nearest

    def mirrored(self, which: Tensor) -> "Geometry":
        x1, y1, x2, y2 = self.paths.unbind(-1)
        width = self.picture[..., :1]
        paths = torch.stack([width - x2, y1, width - x1, y2], dim=-1)
        return self._for(which, paths, self.drift * self.drift.new_tensor([-1, 1]))

    def reversed(self, which: Tensor) -> "Geometry":
        return self._for(which, self.paths.flip(2), -self.drift)

    def disturbed(self) -> "Geometry":
        """Another zoom and pace, and for half the pairs boxes as unsteady as a detector's."""
        paths, one = self.paths, self.paths[:, :1, :1, :1]
        jitter = JITTER * torch.rand_like(one) * (torch.rand_like(one) < 0.5)
        errors = torch.randn_like(paths[:, :, :1]) + torch.randn_like(paths) / 2
        paths = paths + jitter * errors * self._sizes.repeat(1, 1, 1, 2)
        zoom = torch.randn_like(one[:, 0]) + torch.randn_like(self.picture[:, :1]) / 3
        zoom, pace = (STRETCH * zoom).exp(), (STRETCH * torch.randn_like(one[:, 0])).exp()
        paths = paths * zoom.repeat(1, 1, 2)[:, None]
        return Geometry(
            paths, self.times * pace, self.picture * zoom, self.drift * zoom / pace, self.crowd
        )

    def own_features(self) -> Tensor:
        """The subject's shape, place and motion."""
        paths, sizes, scale = self.paths, self._sizes.log(), self._scale
        velocity, against_others = self._velocity, self._velocity - self.drift
        seconds = (self.times[..., -1:] - self.times[..., :1]).clamp(min=0.2)
        tick = seconds[..., None] / (SAMPLES - 1)
        steps = self._centres.diff(dim=2) / tick / scale[..., None]
        flexing = sizes.diff(dim=2) / tick  # legs and wings show in a box's sides
        margins = torch.cat([paths[..., :2], self.picture[:, :, None] - paths[..., 2:]], dim=-1)
        early, late = steps.chunk(2, dim=2)
        rates = [velocity / scale, against_others / scale, self._rate(paths) / scale]
        amounts = [_norm(velocity), _norm(velocity) / scale, _norm(against_others) / scale]
        amounts += [steps.abs().mean(2), _spread(steps), flexing.abs().mean(2), _spread(flexing)]
        parts = [
            sizes.mean(2) / 2,
            -sizes.mean(2).diff(),
            2 * paths.mean(2) / self.picture.repeat(1, 1, 2) - 1,
            (-margins.clamp(min=0) / 0.01).exp().mean(2),  # cut off by the picture's edge
            (4 * torch.cat([*rates, self._rate(sizes)], dim=-1)).asinh(),
            _log(torch.cat(amounts, dim=-1)),
            (early - late).mean(2).asinh(),
            self.crowd,
            seconds,
        ]
        return torch.cat(parts, dim=-1)

    def pair_features(self) -> Tensor:
        """Where the object is from the subject, and how that changes."""
        paths, sizes, reach, offsets = self.paths, self._sizes, self._reach, self._offsets
        mine, theirs = self._velocity / reach, self._velocity.flip(1) / reach
        bearing, apart = _unit(offsets.mean(2), 1e-4), _norm(offsets) / reach[..., None]
        ratios, edges = (sizes / sizes.flip(1)).log(), (paths.flip(1) - paths).mean(2)
        facing = (paths.flip(1).roll(2, dims=-1) - paths).mean(2)
        clearance = (4 * offsets / (sizes + sizes.flip(1)))[:, :, :: SAMPLES // 2].flatten(2)
        rates = [mine - theirs, _dot(mine, bearing), _dot(mine - theirs, bearing)]
        rates += [_norm(mine) - _norm(theirs), *map(self._rate, (apart, ratios, self._overlaps))]
        signed = [
            2 * torch.cat([offsets.mean(2), 1.5 * edges, facing], dim=-1) / reach,
            10 * edges,
            clearance,
            2 * ratios.mean(2),
            2 * ratios.mean((2, 3))[..., None],
            (self._common / sizes).mean(2),
            (self._common / sizes.flip(1)).mean(2),
            4 * torch.cat(rates, dim=-1),
        ]
        amounts = [self._gap, apart.mean(2), _norm(mine - theirs)]
        amounts.append(_norm(offsets.diff(dim=2)).mean(2) / reach)
        headings = [_unit(velocity, 0.05) for velocity in (mine, theirs, mine - theirs)]
        parts = [
            torch.cat(signed, dim=-1).asinh(),
            _log(torch.cat(amounts, dim=-1)),
            bearing,
            2 * self._overlaps.mean(2),
            *(_dot(heading, bearing) for heading in headings),
            _dot(headings[0], headings[1]),
            self._same_side,
        ]
        return torch.cat(parts, dim=-1)

    def meanings(self) -> Tensor:
        """From 0 to 1, how well the boxes fit each place word's definition: what is believed of a
        place until labels say otherwise. Lengths are in box scales."""
        reach, offset = self._reach, self._offsets.mean(2)
        mine, theirs = self._velocity / reach, self._velocity.flip(1) / reach
        across, down = (2 * offset / (self._sizes + self._sizes.flip(1)).mean(2)).split(1, dim=-1)
        feet = (self.paths - self.paths.flip(1))[..., 3:].mean(2) / reach
        bearing, speed, apart_speed = _unit(offset, 1e-4), _norm(mine), _norm(mine - theirs)
        heading, closing = _dot(_unit(mine, 1e-4), bearing), _dot(mine - theirs, bearing)
        moves, close = _over(speed, 0.3, 0.08), _over(-self._gap, -0.4, 0.15)
        together = _over(0.3 * speed - apart_speed, -0.3, 0.08)
        stacked = close * _over(-across.abs(), -0.5, 0.1)
        fits = {
            "left": _over(across, 0.5, 0.15),
            "right": _over(-across, 0.5, 0.15),
            "front": _over(feet, 0.2, 0.1),  # lower in the picture is nearer
            "behind": _over(-feet, 0.2, 0.1),
            "above": stacked * _over(down, 0.4, 0.1),
            "beneath": stacked * _over(-down, 0.4, 0.1),
            "toward": moves * _over(heading, 0.7, 0.1) * _over(closing, 0.3, 0.08),
            "away": moves * _over(-heading, 0.7, 0.1) * _over(-closing, 0.3, 0.08),
            "next to": close * _over(across.abs(), 0.5, 0.1) * _over(-feet.abs(), -0.35, 0.1),
            "with": close * moves * moves.flip(1) * together,
            "past": close
            * moves
            * _over(apart_speed, 0.5, 0.1)
            * _over(-self._same_side, -0.3, 0.2),
            "inside": _over(self._overlaps.mean(2)[..., :1], 0.9, 0.03) * together,
        }
        return torch.cat([fits[place] for place in PLACES], dim=-1)

    def overlap(self) -> Tensor:
        """The share of the smaller box that lies in the other."""
        return self._overlaps.mean(2).amax(-1, keepdim=True)

    def contact(self) -> Tensor:
        """From 0 to 1, whether the boxes touch."""
        return _over(-self._gap, -0.1, 0.03)

    def _for(self, which: Tensor, paths: Tensor, drift: Tensor) -> "Geometry":
        paths = torch.where(which[:, None, None, None], paths, self.paths)
        return replace(
            self, paths=paths, drift=torch.where(which[:, None, None], drift, self.drift)
        )

    def _rate(self, values: Tensor) -> Tensor:
        """The change a second, by least squares; damped where the window is only an instant."""
        times = self.times[..., None]
        return (values * times).sum(2) / (times.square().sum(2) + 0.01)

    @cached_property
    def _sizes(self) -> Tensor:
        return (self.paths[..., 2:] - self.paths[..., :2]).clamp(min=2e-3)

    @cached_property
    def _centres(self) -> Tensor:
        return (self.paths[..., :2] + self.paths[..., 2:]) / 2

    @cached_property
    def _scale(self) -> Tensor:
        return self._sizes.log().mean((2, 3)).exp()[..., None]

    @cached_property
    def _reach(self) -> Tensor:
        return (self._scale * self._scale.flip(1)).sqrt()

    @cached_property
    def _velocity(self) -> Tensor:
        return self._rate(self._centres)

    @cached_property
    def _offsets(self) -> Tensor:
        return self._centres.flip(1) - self._centres

    @cached_property
    def _common(self) -> Tensor:
        """The sides of the intersection; negative across a gap."""
        near, far = self.paths.split(2, dim=-1)
        return far.minimum(far.flip(1)) - near.maximum(near.flip(1))

    @cached_property
    def _gap(self) -> Tensor:
        return _norm(self._common.clamp(max=0)).mean(2) / self._reach

    @cached_property
    def _overlaps(self) -> Tensor:
        """The intersection as a share of the subject, of the object and of both."""
        shared, area = self._common.clamp(min=0).prod(-1), self._sizes.prod(-1)
        wholes = torch.stack([area, area.flip(1), area + area.flip(1) - shared], dim=-1)
        return shared[..., None] / wholes

    @cached_property
    def _same_side(self) -> Tensor:
        """Negative if the object went from one side of the subject to the other."""
        return _dot(_unit(self._offsets[:, :, 0], 1e-4), _unit(self._offsets[:, :, -1], 1e-4))


def _norm(vectors: Tensor) -> Tensor:
    return _dot(vectors, vectors).sqrt()


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1, keepdim=True)


def _unit(vectors: Tensor, short: float) -> Tensor:
    return vectors / (_norm(vectors) + short)


def _spread(values: Tensor) -> Tensor:
    return (values - values.mean(2, keepdim=True)).square().mean(2).sqrt()


def _log(amounts: Tensor) -> Tensor:
    return (amounts + 0.01).log() / 2


def _over(values: Tensor, threshold: float, softness: float) -> Tensor:
    return ((values - threshold) / softness).sigmoid()
