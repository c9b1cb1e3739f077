"""The typed settings, validated once before any work starts."""

from vidrel.config.fields import Section
from vidrel.config.grounding import Mmn, TubeDetr
from vidrel.config.sections import (
    Caption,
    Clip,
    Compositional,
    Dataset,
    Detect,
    Fit,
    OpenVidVrd,
    Regions,
    Runtime,
    Track,
    Train,
)
from vidrel.config.settings import Settings, load_settings

__all__ = [
    "Caption",
    "Clip",
    "Compositional",
    "Dataset",
    "Detect",
    "Fit",
    "Mmn",
    "OpenVidVrd",
    "Regions",
    "Runtime",
    "Section",
    "Settings",
    "Track",
    "Train",
    "TubeDetr",
    "load_settings",
]
