"""The sizes of a MEGA. The defaults are the paper's, with ResNet-101."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    classes: int  # without the background

    # A checkpoint shows these.
    blocks: int = 23  # in the ResNet's third stage; ResNet-50 has 6
    stem: int = 64  # channels; every stage's follow from it
    reduced: bool = False  # whether the grid is cut to 256 channels before boxes are pooled
    width: int = 1024  # of a proposal's features
    ends_globally: bool = True  # whether a second global stage follows the local ones

    # It does not show these.
    short_side: int = 600
    long_side: int = 1000
    proposals: int = 300  # of the frame being detected
    lent: int = 75  # the best of them, which other frames attend to
    distilled: int = 15  # the best of those, which go on past the first local stage
    reach: int = 12  # local frames on each side
    remembered: int = 25  # frames in the long-range memory
    global_frames: int = 10
