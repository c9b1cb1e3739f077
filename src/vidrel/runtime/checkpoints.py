"""Other people's checkpoints: read without running code from them, and loaded strictly."""

import argparse
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import torch
from safetensors.torch import load_file

from vidrel.core.errors import RunError

# Training scripts save their command line beside the weights, and cluster launchers add paths.
HARMLESS: list[Any] = [
    argparse.Namespace,
    (PurePosixPath, "pathlib.PosixPath"),
    (PurePosixPath, "pathlib._local.PosixPath"),  # its name in Python 3.13
]
KEYS_SHOWN = 8


def is_safetensors(path: Path) -> bool:
    """Whatever its name: eight bytes give the length of a JSON header."""
    with path.open("rb") as file:
        return file.read(9).endswith(b"{")


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        if is_safetensors(path):
            return load_file(path)
        with torch.serialization.safe_globals(HARMLESS):
            # Mapped, so the optimiser's state, which is half of many files, is never read.
            content = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise RunError(f"Cannot load {path}: {_cause(error)}") from error
    if not isinstance(content, dict):
        raise RunError(f"Cannot load {path}: it holds no named weights.")
    return content


def load_strictly(model: torch.nn.Module, weights: Mapping[str, Any], source: Path) -> None:
    """Leaves the model as it was unless every name and shape agrees."""
    wanted = {key: list(value.shape) for key, value in model.state_dict().items()}
    found = {
        key: list(value.shape) if torch.is_tensor(value) else type(value).__name__
        for key, value in weights.items()
    }
    faults = {
        "missing": [key for key in wanted if key not in found],
        "unexpected": [key for key in found if key not in wanted],
        "of another shape": [
            f"{key} is {found[key]}, not {shape}"
            for key, shape in wanted.items()
            if found.get(key, shape) != shape
        ],
    }
    if lines := [f"  {len(keys)} {kind}: {_some(keys)}" for kind, keys in faults.items() if keys]:
        raise RunError("\n".join([f"The weights in {source} do not fit the model.", *lines]))
    model.load_state_dict(weights)


def _cause(error: Exception) -> str:
    """Not torch's own words where they advise loading the file unsafely."""
    if named := re.search(r"GLOBAL (\S+)", str(error)):
        return f"it asks for {named[1]}, and no code from a checkpoint is run."
    if isinstance(error, OSError):
        return f"{error.strerror or error}."
    return "it is damaged, or no checkpoint."


def _some(keys: list[str]) -> str:
    return "; ".join(map(str, keys[:KEYS_SHOWN])) + ("; …" if len(keys) > KEYS_SHOWN else "")
