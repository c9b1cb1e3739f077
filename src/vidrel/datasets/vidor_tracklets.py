"""The MEGA + DeepSORT tracks published for VidOR (Gao et al., 2021): one `.npy` for each video."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from vidrel.core.errors import VideoError
from vidrel.datasets.track_rows import Row, TrackRows

# In the order of those files' class numbers, which start at 1.
CLASSES = """
bread cake dish fruits vegetables crab backpack camera cellphone handbag laptop suitcase
ball/sports_ball bat frisbee racket skateboard ski snowboard surfboard toy baby_seat bottle chair
cup electric_fan faucet microwave oven refrigerator screen/monitor sink sofa stool table toilet
guitar piano baby_walker bench stop_sign traffic_light aircraft bicycle bus/truck car motorcycle
scooter train watercraft bird chicken duck penguin fish stingray crocodile snake turtle antelope
bear camel cat cattle/cow dog elephant hamster/rat horse kangaroo leopard lion panda pig rabbit
sheep/goat squirrel tiger adult baby child
""".split()


class _ArraysOnly(pickle.Unpickler):
    """Rows of uneven length make these files pickles, which could otherwise run any code."""

    def find_class(self, module: str, name: str) -> Any:
        if module == "numpy" and name in ("ndarray", "dtype"):
            return getattr(np, name)
        internal = module in ("numpy.core.multiarray", "numpy._core.multiarray")
        if internal and name in ("_reconstruct", "scalar"):
            return super().find_class("numpy._core.multiarray", name)
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def read_vidor_tracklets(path: Path) -> TrackRows:
    try:
        table = list(_load(path))
    except OSError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise VideoError(f"{path}: not an array of track rows: {error}") from None
    rows = []
    for number, values in enumerate(table):
        try:
            rows.append(_row(f"row {number}", [float(value) for value in values]))
        except (TypeError, ValueError) as error:
            raise VideoError(f"{path}, row {number}: {error}") from None
    return TrackRows(path, rows)


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        if read_header(file)[2].hasobject:
            return _ArraysOnly(file).load()
    return np.load(path, allow_pickle=False)


def _row(place: str, values: list[float]) -> Row:
    """The detector's box where there is one, and the Kalman filter's otherwise."""
    if len(values) == 6:
        frame, track, x, y, width, height = values
        return Row(place, frame, track, (x, y, x + max(width, 0), y + max(height, 0)), None)
    if len(values) < 12:  # appearance features may follow
        raise ValueError(f"expected 6 or 12 numbers, got {len(values)}")
    score, category, x, y, width, height = values[6:12]
    if category not in range(1, len(CLASSES) + 1):
        raise ValueError(f"{category:g} is not one of VidOR's classes, 1 to {len(CLASSES)}")
    box = (x, y, x + width, y + height)
    return Row(place, values[0], values[1], box, score, CLASSES[int(category) - 1])
