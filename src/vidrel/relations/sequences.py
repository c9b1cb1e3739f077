"""What learned relation models read: short sequences of pair rows, as padded batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from vidrel.core.arrays import Ints

Batch = dict[str, torch.Tensor]  # each [sequences, steps, ...]


@dataclass(frozen=True)
class Sequences:
    """One video. A step is one row of its regions' pairs."""

    chunks: list[Ints]  # the steps of each sequence
    by_step: dict[str, np.ndarray]
    by_region: dict[str, np.ndarray]  # looked up for the four roles only when a batch is made
    step_regions: Ints

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in (self.by_step | self.by_region).values())

    def sequence(self, steps: Ints) -> dict[str, np.ndarray]:
        values = {name: column[steps] for name, column in self.by_step.items()}
        values |= {
            name: column[self.step_regions[steps]] for name, column in self.by_region.items()
        }
        return values | {"real": np.ones(len(steps), bool)}


def collate(sequences: Sequence[dict[str, np.ndarray]], device: str) -> Batch:
    """Padded with zeros; `real` tells which steps are not padding."""
    return {
        name: pad_sequence([torch.from_numpy(one[name]) for one in sequences], True).to(device)
        for name in sequences[0]
    }
