"""Object and predicate names as language."""

from collections.abc import Callable, Sequence
from typing import Any

TextEncoder = Callable[[Sequence[str]], Any]  # to an array with a unit vector for each text
CLIP_SCALE = 100.0  # 1 / τ: turns a cosine with a text into a logit


def spoken(name: str) -> str:
    """The one spelling that models see: `Red_Panda` is `red panda`."""
    return " ".join(name.replace("_", " ").lower().split())


def with_article(name: str) -> str:
    words = spoken(name)
    if words.startswith(("a ", "an ", "the ")):
        return words
    return f"{'an' if words.startswith(tuple('aeiou')) else 'a'} {words}"
