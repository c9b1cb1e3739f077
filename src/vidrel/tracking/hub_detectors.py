"""Object detectors from transformers: with fixed classes, or prompted with names."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
import transformers
from torchvision.ops import box_convert

from vidrel import config
from vidrel.core.names import spoken
from vidrel.runtime.device import Device
from vidrel.runtime.pretrained import load_pretrained
from vidrel.runtime.speedups import fold_batch_norms, keep_in_fp32
from vidrel.runtime.weights import Weights, loading
from vidrel.tracking.detection import USUAL_CONFIDENT_SCORE, WEAK_SHARE, Found

# A softmax over classes, as in DETR, runs much higher than a sigmoid or a match with text.
CONFIDENT_SCORES = {"detr": 0.9, "yolos": 0.9, "owlv2": 0.25, "owlvit": 0.15, "grounding-dino": 0.4}
BOX_HEADS = ("bbox_predictor", "bbox_embed", "box_head")  # bf16 would round boxes by pixels

Inputs = dict[str, torch.Tensor]


class FixedClassDetector:
    auto_class: Any = transformers.AutoModelForObjectDetection

    def __init__(
        self, weights: Weights, device: Device, settings: config.Detect, names: Sequence[str]
    ) -> None:
        with loading(weights) as folder:
            model = load_pretrained(self.auto_class, folder)
            self._images = transformers.AutoImageProcessor.from_pretrained(folder)
            self._model, self._device = model, device
            self.class_names = self._learn_names(folder, names)
        fold_batch_norms(model)
        keep_in_fp32(model, BOX_HEADS, device.name)
        model.to(device.name, memory_format=torch.channels_last)
        usual = CONFIDENT_SCORES.get(model.config.model_type, USUAL_CONFIDENT_SCORE)
        self.confident_score = settings.confident_score or usual

    def prepare(self, picture: torch.Tensor) -> tuple[Inputs, torch.Size]:
        inputs = self._images([picture], input_data_format="channels_first", return_tensors="pt")
        return dict(inputs), picture.shape[1:]

    def __call__(self, prepared: Sequence[tuple[Inputs, torch.Size]]) -> list[Found]:
        found = []
        # Padding frames to one size would make their boxes depend on the rest of the batch.
        for _, run in groupby(prepared, key=lambda frame: frame[0]["pixel_values"].shape):
            frames, sizes = zip(*run, strict=True)
            inputs = {key: torch.cat([frame[key] for frame in frames]) for key in frames[0]}
            inputs |= self._prompts(len(frames))
            inputs = {key: value.to(self._device.name) for key, value in inputs.items()}
            pixels = inputs.pop("pixel_values").contiguous(memory_format=torch.channels_last)
            with self._device.autocast():
                outputs = self._model(pixel_values=pixels, **inputs)
            outputs.logits = outputs.logits.float().cpu()
            outputs.pred_boxes = outputs.pred_boxes.float().cpu()
            for frame in self._decode(outputs, list(sizes), self.confident_score * WEAK_SHARE):
                found.append(Found(*(frame[key].numpy() for key in ("boxes", "scores", "labels"))))
        return found

    def _learn_names(self, folder: str, names: Sequence[str]) -> list[str]:
        labels = self._model.config.id2label
        return [labels[index] for index in range(len(labels))]

    def _prompts(self, frames: int) -> Inputs:
        return {}

    def _decode(self, outputs: Any, sizes: list[torch.Size], floor: float) -> list[Inputs]:
        if outputs.logits.shape[-1] == len(self.class_names):
            return self._images.post_process_object_detection(outputs, floor, sizes)
        # The last logit is "no object". A lion that DETR splits between dog, cat and bear is
        # surely an object, so that is the score.
        scores = 1 - outputs.logits.softmax(-1)[..., -1]
        labels = outputs.logits[..., :-1].argmax(-1)
        return _above(floor, outputs.pred_boxes, scores, labels, sizes)


class PromptedDetector(FixedClassDetector):
    """OWL-ViT and OWLv2 score each name; Grounding DINO scores each token of one sentence."""

    auto_class = transformers.AutoModelForZeroShotObjectDetection

    def _learn_names(self, folder: str, names: Sequence[str]) -> list[str]:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self._name_tokens = None
        if limit := getattr(self._model.config, "max_text_len", None):
            phrases = [f"{spoken(name).replace('.', '')}." for name in names]
            text = tokenizer(" ".join(phrases), return_tensors="pt")
            tokens = text["input_ids"][0]
            if len(tokens) > limit:
                raise ValueError(f"it reads {limit} tokens, and the names make {len(tokens)}")
            stops = np.flatnonzero(tokens == tokenizer.convert_tokens_to_ids("."))
            self._name_tokens = list(map(slice, [1, *(stops + 1)], stops))
        else:
            limit = self._model.config.text_config.max_position_embeddings
            prompts = [f"a photo of a {spoken(name)}" for name in names]
            text = tokenizer(
                prompts, padding=True, truncation=True, max_length=limit, return_tensors="pt"
            )
        self._text = {key: text[key] for key in ("input_ids", "attention_mask")}
        return list(names)

    def _prompts(self, frames: int) -> Inputs:
        return {key: value.repeat(frames, 1) for key, value in self._text.items()}

    def _decode(self, outputs: Any, sizes: list[torch.Size], floor: float) -> list[Inputs]:
        if self._name_tokens is None:
            return super()._decode(outputs, sizes, floor)
        by_name = torch.stack([outputs.logits[..., span].amax(-1) for span in self._name_tokens])
        scores, labels = by_name.sigmoid().max(dim=0)
        return _above(floor, outputs.pred_boxes, scores, labels, sizes)


def _above(
    floor: float,
    relative_cxcywh: torch.Tensor,
    scores: torch.Tensor,
    labels: torch.Tensor,
    sizes: list[torch.Size],
) -> list[Inputs]:
    scale = torch.tensor([[width, height] * 2 for height, width in sizes])
    boxes = box_convert(relative_cxcywh, "cxcywh", "xyxy") * scale[:, None]
    return [
        {"boxes": boxes[frame, kept], "scores": scores[frame, kept], "labels": labels[frame, kept]}
        for frame, kept in enumerate(scores > floor)
    ]
