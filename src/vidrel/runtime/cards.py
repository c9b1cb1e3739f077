"""Weights that vidrel trained: a safetensors file with a *card* that says how they were made."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from vidrel.runtime.weights import Weights
from vidrel.store.atomic import replacing
from vidrel.store.version import FORMAT, check_format

Card = dict[str, Any]


def save_with_card(path: Path, network: torch.nn.Module, card: Card, clip: Weights | None) -> None:
    """`clip` is the one whose features the network reads, if any."""
    card = card | {"format": FORMAT}
    if clip:
        name = Path(clip.name).name if Path(clip.name).is_absolute() else clip.name
        card["clip"] = {"name": name, "digest": clip.digest}
    tensors = {key: value.cpu().contiguous() for key, value in network.state_dict().items()}
    with replacing(path) as draft:
        save_file(tensors, draft, {"vidrel": json.dumps(card, sort_keys=True)})


def read_card(path: Path, model: str, clip: Weights | None) -> Card:
    with safe_open(path, "pt") as file:
        if "vidrel" not in (file.metadata() or {}):
            raise ValueError("these weights were not made by vidrel")
        card = {"model": "openvidvrd"} | json.loads(file.metadata()["vidrel"])
    check_format(card["format"], path)
    if card["model"] != model:
        raise ValueError(f"these are weights of {card['model']}, not of {model}")
    if clip and "clip" in card and card["clip"]["digest"] != clip.digest:
        raise ValueError(f"it was trained with another clip.model, {card['clip']['name']}")
    return card
