"""The span of one source with the boxes of another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from vidrel.core.arrays import interpolate_rows
from vidrel.core.tubes import Tube


@dataclass(frozen=True)
class Fusion:
    tubes: dict[str, Tube]
    temporal_only: list[str]  # queries that keep that source's answer
    spatial_only: list[str]
    boxless: list[str]  # left out, as neither source has a box for them

    def summary(self) -> str:
        both = len(self.tubes) - len(self.temporal_only) - len(self.spatial_only)
        alone = {
            "from the temporal source alone": self.temporal_only,
            "from the spatial source alone": self.spatial_only,
            "left out for having no box": self.boxless,
        }
        parts = [f"{len(ids)} {how} (such as {ids[0]})" for how, ids in alone.items() if ids]
        return ", ".join([f"{both} fused", *parts])


def fuse(temporal: Mapping[str, Tube], spatial: Mapping[str, Tube], hold: bool = True) -> Fusion:
    """Without `hold`, as in the paper, frames beyond the spatial source's ends get no box."""
    fusion = Fusion({}, [], [], [])
    for key in {**temporal, **spatial}:
        when, where = temporal.get(key), spatial.get(key)
        if when and where and len(where.frames):
            fusion.tubes[key] = made_valid(replace(where, span=when.span), hold)
        elif (only := when or where) and len(only.frames):
            fusion.tubes[key] = made_valid(only)
            (fusion.temporal_only if when else fusion.spatial_only).append(key)
        else:
            fusion.boxless.append(key)
    return fusion


def made_valid(tube: Tube, hold: bool = True) -> Tube:
    """Interpolated, held beyond its ends, and trimmed to its span. No boxes stay no boxes."""
    if tube.is_valid or not len(tube.frames):
        return tube
    frames = np.arange(*tube.span)
    if not hold:
        frames = frames[(frames >= tube.frames[0]) & (frames <= tube.frames[-1])]
    boxes = interpolate_rows(frames.astype(float), tube.frames.astype(float), tube.boxes)
    return replace(tube, frames=frames, boxes=boxes)


def all_made_valid(tubes: Mapping[str, Tube]) -> dict[str, Tube]:
    return {key: made_valid(tube) for key, tube in tubes.items()}
