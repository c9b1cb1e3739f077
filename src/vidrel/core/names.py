"""Object and predicate names as language."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vidrel.core.arrays import Floats, unit

TextEncoder = Callable[[Sequence[str]], Any]  # to an array with a unit vector for each text
CLIP_SCALE = 100.0  # 1 / τ: turns a cosine with a text into a logit
TEMPLATES = ("a photo", "a close-up photo", "a blurry photo", "a low resolution photo")


def spoken(name: str) -> str:
    """The one spelling that models see: `Red_Panda` is `red panda`."""
    return " ".join(name.replace("_", " ").lower().split())


def with_article(name: str) -> str:
    words = spoken(name)
    if words.startswith(("a ", "an ", "the ")):
        return words
    return f"{'an' if words.startswith(tuple('aeiou')) else 'a'} {words}"


def name_vectors(names: Sequence[str], encode: TextEncoder) -> Floats:
    phrases = [with_article(name).replace("/", " or ") for name in names]
    return unit(np.sum([encode([f"{t} of {phrase}." for phrase in phrases]) for t in TEMPLATES], 0))
