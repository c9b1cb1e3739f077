"""A trained grounding network as one file, its language model and tokenizer included."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from vidrel.grounding.text_encoder import SavedText
from vidrel.runtime.cards import Card, read_card, save_with_card
from vidrel.runtime.checkpoints import load_strictly, read_checkpoint
from vidrel.runtime.weights import Weights


def save_network(network: Any, reader: Any, card: Card, clip: Weights | None, path: Path) -> None:
    """`reader` is the part of it that has the `text_encoder` and the `tokenizer`."""
    shape = replace(network.shape, text=SavedText.of(reader.text_encoder, reader.tokenizer))
    save_with_card(path, network, card | {"shape": asdict(shape)}, clip)


def load_network(path: Path, model: str, kind: Any, shape: type, clip: Weights | None) -> Any:
    network = kind(TypeAdapter(shape).validate_python(read_card(path, model, clip)["shape"]))
    load_strictly(network, read_checkpoint(path), path)
    return network.eval()
