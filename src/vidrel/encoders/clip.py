"""CLIP's two towers, through open_clip."""

from collections.abc import Sequence

import numpy as np
import open_clip
import torch
from transformers.initialization import no_init_weights

from vidrel.core.arrays import Floats, unit
from vidrel.core.errors import RunError
from vidrel.runtime.device import Device
from vidrel.runtime.weights import Weights, loading

TEXT_BATCH = 256
REMEMBERED_TEXTS = 100_000


class Clip:
    """Any open_clip model, from its `open_clip_config.json`, which also names the activation."""

    def __init__(self, weights: Weights, device: Device, text_only: bool = False) -> None:
        with loading(weights, "text" if text_only else "image") as folder:
            name = f"local-dir:{folder}"
            with no_init_weights():  # loading is strict, so every weight is replaced
                model = open_clip.create_model(name, require_pretrained=True)
            self._tokenize = open_clip.get_tokenizer(name)
        preprocess = open_clip.get_model_preprocess_cfg(model)
        model.visual = None if text_only else model.visual.to(device.dtype)
        self._model, self._device = model.to(device.name).eval().requires_grad_(False), device
        self._mean, self._std = (
            255 * torch.tensor(preprocess[key], device=device.name).view(3, 1, 1)
            for key in ("mean", "std")
        )
        self._known: dict[str, Floats] = {}
        self.weights = weights
        self.side = int(np.max(preprocess["size"]))
        self.width = int(open_clip.get_model_config(name)["embed_dim"])

    def images(self, squares: Sequence[torch.Tensor]) -> Floats:
        """Unit vectors for uint8 pictures of [3, side, side]."""
        batch = (torch.stack(list(squares)).to(self._device.name) - self._mean) / self._std
        return unit(self._model.encode_image(batch.to(self._device.dtype)).float().cpu().numpy())

    def texts(self, texts: Sequence[str]) -> Floats:
        """Unit vectors. Texts are remembered, since every video asks for the same prompts."""
        if len(self._known) > REMEMBERED_TEXTS:
            self._known.clear()
        new = sorted(set(texts) - self._known.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), TEXT_BATCH):
            batch = new[start : start + TEXT_BATCH]
            self._known.update(zip(batch, self._encode(batch), strict=True))
        return np.array([self._known[text] for text in texts], np.float32).reshape(-1, self.width)

    def words(self, text: str) -> torch.Tensor:
        """The embeddings of a text's tokens, from its start token to its end token."""
        if not self._is_causal:
            raise RunError(
                "Learned prompts need a CLIP whose text tower is causal, as OpenAI's is."
            )
        tokens = self._tokenize([text])[0].to(self._device.name)
        return self._model.token_embedding(tokens[: int(tokens.argmax()) + 1])

    def sentences(self, words: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        """The text tower on embeddings [sentences, tokens, width]; gradients reach `words`.

        It never looks past a sentence's end token, so the padding to 77 is left off.
        """
        model, length = self._model, words.shape[1]
        states = words + model.positional_embedding[:length]
        states = model.transformer(states, attn_mask=model.attn_mask[:length, :length])
        pooled = model.ln_final(states[torch.arange(len(words)), ends])
        projection = model.text_projection
        return projection(pooled) if callable(projection) else pooled @ projection

    @property
    def _is_causal(self) -> bool:
        masked = getattr(self._model, "attn_mask", None) is not None
        return masked and self._model.text_pool_type == "argmax"

    @torch.no_grad()
    def _encode(self, texts: list[str]) -> Floats:
        tokens = self._tokenize(texts).to(self._device.name)
        ends = tokens.argmax(dim=-1)
        with self._device.autocast():
            if self._is_causal:
                words = self._model.token_embedding(tokens[:, : int(ends.max()) + 1])
                vectors = self.sentences(words, ends)
            else:
                vectors = self._model.encode_text(tokens)
        return unit(vectors.float().cpu().numpy())
