"""What training and scoring ask of a relation network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from vidrel import config
from vidrel.relations.scene import Scene
from vidrel.relations.sequences import Batch, Sequences
from vidrel.runtime.device import Device

HIDDEN = -1  # the class of an object whose name may not be learned


class Network(nn.Module, ABC):
    settings: config.Section
    reads_pixels: bool  # its weights then fit one CLIP alone

    @abstractmethod
    def sequences(self, scene: Scene) -> Sequences:
        """An object whose name is hidden has an empty one."""

    @abstractmethod
    def batch_size(self, device: Device) -> int:
        """The sequences to score at once."""

    @abstractmethod
    def forward(self, batch: Batch, predicates: Sequence[str]) -> Tensor:
        """Probabilities [sequences, steps, predicates]."""

    @abstractmethod
    def losses(
        self, batch: Batch, objects: Sequence[str], predicates: Sequence[str]
    ) -> dict[str, Tensor]: ...
