"""MEGA's layers, and what they do within one frame."""

import torch
from torch import Tensor, nn
from torchvision.ops import batched_nms, roi_align

from vidrel.tracking.mega.backbone import STRIDE, build_top, build_trunk
from vidrel.tracking.mega.proposals import FAR_EDGE, Proposer, shifted
from vidrel.tracking.mega.relation import Proposals, Relation
from vidrel.tracking.mega.shape import Shape

MEAN_BGR = (102.9801, 115.9465, 122.7717)
POOLED_SIDE = 7
LOCAL_STAGES = 3
SHIFT_SCALES = (10, 10, 5, 5)
OVERLAP = 0.5


class Mega(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.trunk, channels = build_trunk(shape)
        self.proposer = Proposer(channels)
        self.top, channels = build_top(shape)
        self.embed = nn.Linear(channels * POOLED_SIDE**2, width)
        self.local_stages = nn.ModuleList(Relation(width, True) for _ in range(LOCAL_STAGES))
        self.between = nn.ModuleList(nn.Linear(width, width) for _ in range(LOCAL_STAGES - 1))
        self.global_stages = nn.ModuleList(
            Relation(width, False) for _ in range(1 + shape.ends_globally)
        )
        self.scores = nn.Linear(width, 1 + shape.classes)
        self.shifts = nn.Linear(width, 4 * (1 + shape.classes))

    def propose(self, pictures: Tensor) -> list[Proposals]:
        """From uint8 RGB [frames, 3, height, width]. All the work on pixels is here."""
        pixels = pictures.flip(1) - self.embed.bias.new_tensor(MEAN_BGR)[:, None, None]
        grids = self.trunk(pixels.contiguous(memory_format=torch.channels_last))
        proposed = self.proposer(grids, pictures.shape[2:], self.shape.proposals)
        return list(map(self._pool, self.top(grids), proposed))

    def classify(self, proposals: Proposals, size: torch.Size, floor: float) -> tuple[Tensor, ...]:
        """The boxes, scores and classes that score above the floor, best first."""
        scores = self.scores(proposals.features).softmax(-1)[:, 1:]
        rows, classes = torch.where(scores > floor)
        shifts = self.shifts(proposals.features).unflatten(1, (-1, 4))[rows, 1 + classes]
        boxes = shifted(proposals.boxes[rows], shifts / shifts.new_tensor(SHIFT_SCALES), size)
        scores = scores[rows, classes]
        kept = batched_nms(boxes, scores, classes, OVERLAP)
        return boxes[kept], scores[kept], classes[kept]

    def _pool(self, grid: Tensor, boxes: Tensor) -> Proposals:
        inclusive = boxes - boxes.new_tensor(FAR_EDGE)
        pooled = roi_align(grid[None].float(), [inclusive], POOLED_SIDE, 1 / STRIDE, aligned=False)
        return Proposals(boxes, self.embed(pooled.flatten(1)).relu())
