"""The one training loop: seeded, resumable, and choosing its weights on held-out data."""

import copy
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from vidrel import config
from vidrel.core.errors import RunError
from vidrel.runtime.batching import prefetched
from vidrel.runtime.device import Device
from vidrel.store.atomic import replacing

DECAY = 0.1
MAX_GRADIENT_NORM = 1.0

log = logging.getLogger(__name__)


class Problem(Protocol):
    def batches(self, random: np.random.Generator) -> Iterator[Any]:
        """One epoch. It runs in another thread, and may draw only from `random`."""

    def losses(self, batch: Any) -> dict[str, torch.Tensor]:
        """Weighted: their sum is what is minimised."""

    def validate(self) -> float | None:
        """Higher is better; None if nothing is held out."""


def train(
    model: torch.nn.Module,
    problem: Problem,
    settings: config.Train,
    device: Device,
    checkpoint: Path,
) -> list[dict[str, float]]:
    """Leaves the best epoch's weights in the model, and returns a row of curves for each epoch.

    An epoch draws all its randomness from the seed and its own number, so a run that goes on from
    a checkpoint ends where an unbroken one does.
    """
    optimiser = torch.optim.AdamW(
        model.parameters(), weight_decay=settings.weight_decay, fused=True
    )
    scaler = torch.GradScaler(device.name, enabled=device.dtype == torch.float16)
    parts: dict[str, Any] = {"model": model, "optimiser": optimiser, "scaler": scaler}
    state: dict[str, Any] = {"curves": [], "best": model.state_dict(), "best_score": -np.inf}
    if checkpoint.exists():
        state = torch.load(checkpoint, "cpu", weights_only=True)
        for name, part in parts.items():
            if state[name]:  # a scaler has no state unless it ran in fp16
                part.load_state_dict(state[name])
        log.info("going on after epoch %d", len(state["curves"]))

    for epoch in range(len(state["curves"]), settings.epochs):
        rate = settings.learning_rate * DECAY ** sum(epoch >= at for at in settings.decay_epochs)
        optimiser.param_groups[0]["lr"] = rate
        random = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(random.integers(2**63))
        model.train()
        row = _epoch(problem, random, optimiser, scaler, device)
        model.eval()
        with torch.no_grad(), device.autocast():
            score = problem.validate()
        if score is None or score >= state["best_score"]:
            state["best"] = copy.deepcopy(model.state_dict())
        if score is not None:
            row["held_out"], state["best_score"] = score, max(score, state["best_score"])
        state["curves"].append({"epoch": epoch + 1, "learning_rate": rate} | row)
        with replacing(checkpoint) as draft:
            torch.save(state | {name: part.state_dict() for name, part in parts.items()}, draft)
        figures = ", ".join(f"{name} {value:.4f}" for name, value in row.items())
        log.info("epoch %d of %d: %s", epoch + 1, settings.epochs, figures)
    model.load_state_dict(state["best"])
    return state["curves"]


def _epoch(
    problem: Problem,
    random: np.random.Generator,
    optimiser: torch.optim.Optimizer,
    scaler: torch.GradScaler,
    device: Device,
) -> dict[str, float]:
    totals: dict[str, Any] = defaultdict(float)
    steps = 0
    for batch in prefetched(problem.batches(random)):
        with device.autocast():
            losses = problem.losses(batch)
        optimiser.zero_grad()
        scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        scaler.unscale_(optimiser)
        torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], MAX_GRADIENT_NORM)
        scaler.step(optimiser)
        scaler.update()
        steps += 1
        for name, loss in losses.items():
            totals[name] += loss.detach()
    if steps == 0:
        raise RunError("There is nothing to train on: no training video has a labelled pair.")
    means = {f"{name}_loss": float(total) / steps for name, total in totals.items()}
    if not np.isfinite(list(means.values())).all():
        raise RunError("Training diverged: a loss is not finite. Try a lower train.learning_rate.")
    return means
