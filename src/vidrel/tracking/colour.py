"""A detector with no model: it boxes patches of one strong colour, such as the toy's shapes."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from scipy import ndimage

from vidrel.tracking.detection import Found

HUES = {"red": 0, "orange": 23, "yellow": 40, "green": 90, "blue": 164, "purple": 200}  # of 256
MIN_SATURATION, MIN_BRIGHTNESS, MIN_PIXELS = 128, 90, 64


class ColourDetector:
    confident_score = 0.5

    def __init__(self) -> None:
        self.class_names = [f"{colour} shape" for colour in HUES]

    def prepare(self, picture: torch.Tensor) -> np.ndarray:
        return np.asarray(Image.fromarray(picture.permute(1, 2, 0).numpy()).convert("HSV"))

    def __call__(self, prepared: Sequence[np.ndarray]) -> list[Found]:
        return [_patches(hsv) for hsv in prepared]


def _patches(hsv: np.ndarray) -> Found:
    patches, _ = ndimage.label((hsv[..., 1] >= MIN_SATURATION) & (hsv[..., 2] >= MIN_BRIGHTNESS))
    boxes, classes = [], []
    for number, (rows, columns) in enumerate(ndimage.find_objects(patches), start=1):
        hues = hsv[rows, columns, 0][patches[rows, columns] == number]
        if len(hues) >= MIN_PIXELS:
            turn = (np.bincount(hues).argmax() - np.array([*HUES.values()]) + 128) % 256 - 128
            boxes.append((columns.start, rows.start, columns.stop, rows.stop))
            classes.append(abs(turn).argmin())
    found = np.array(boxes, np.float32).reshape(-1, 4)
    return Found(found, np.ones(len(found), np.float32), np.array(classes, np.int64))
