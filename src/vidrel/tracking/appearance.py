"""What a box looks like, for telling one object from another of its kind.

A colour histogram of each of a few horizontal stripes. On pedestrians it separates identities
better than ResNet-18 features do (docs/tracking.md), and it needs no model.
"""

import numpy as np
from PIL import Image

from vidrel.core.arrays import Floats, Pixels, unit

STRIPES, LUMA_BINS, CHROMA_BINS = 5, 6, 5
WIDTH = STRIPES * LUMA_BINS * CHROMA_BINS**2
PATCH = (16, 8 * STRIPES)
CHROMA_RANGE = 72  # real objects stay close to grey

# The sides of a box are mostly background.
_COLUMN_WEIGHTS = np.exp(-0.5 * (np.linspace(-1, 1, PATCH[0], dtype=np.float32) / 0.35) ** 2)


def describe(pixels: Pixels, boxes: Floats) -> Floats:
    """A unit vector for each box, which must lie inside the picture."""
    picture = Image.fromarray(pixels)
    patches = [
        picture.resize(PATCH, Image.Resampling.BILINEAR, box=(x1, y1, x2, y2)).convert("YCbCr")
        for x1, y1, x2, y2 in boxes.tolist()
    ]
    colours = np.array(patches, np.float32).reshape(-1, STRIPES, PATCH[1] // STRIPES * PATCH[0], 3)
    luma = _soft_bins(np.sqrt(colours[..., 0] / 255), LUMA_BINS)
    luma *= np.tile(_COLUMN_WEIGHTS, PATCH[1] // STRIPES)[:, None]
    blue, red = (
        _soft_bins((colours[..., c] - 128) / CHROMA_RANGE + 0.5, CHROMA_BINS) for c in (1, 2)
    )
    chroma = (blue[..., None] * red[..., None, :]).reshape(*luma.shape[:3], CHROMA_BINS**2)
    counts = luma.swapaxes(-1, -2) @ chroma
    return unit(np.sqrt(counts).reshape(-1, WIDTH)).astype(np.float16)


def _soft_bins(values: Floats, bins: int) -> Floats:
    position = np.clip(values, 0, 1)[..., None] * (bins - 1)
    return np.maximum(0, 1 - np.abs(position - np.arange(bins, dtype=np.float32)))
