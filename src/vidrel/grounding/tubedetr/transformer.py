"""The video-text encoder, with its slow and fast branches, and the space-time decoder."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from vidrel.grounding.text_encoder import encode_text, text_encoder
from vidrel.grounding.tubedetr.layers import DecoderLayer, EncoderLayer
from vidrel.grounding.tubedetr.positions import sine_code
from vidrel.grounding.tubedetr.shape import Shape


@dataclass(frozen=True)
class Features:
    """All that is known of some clips before any sentence is read."""

    slow: Tensor  # [clips, ceil(frames / stride), cells, width]
    fast: Tensor  # [clips, frames, cells, width]; the backbone gets no gradient from these
    places: Tensor  # [clips, cells, width]
    centres: Tensor  # [clips, cells, 2] x and y, as shares of the picture
    inside: Tensor  # [clips, cells] false where a smaller picture was padded
    real: Tensor  # [clips, frames] false where a shorter clip was padded

    def shared_by(self, sentences: int) -> "Features":
        """One clip as a batch of that many, without a copy."""
        return Features(*(part.expand(sentences, *part.shape[1:]) for part in vars(self).values()))


class Transformer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stride = shape.stride
        self.encoder, self.decoder = Encoder(shape), Decoder(shape)
        for weight in self.parameters():
            if weight.dim() > 1:
                nn.init.xavier_uniform_(weight)
        self.text_encoder, self.tokenizer = text_encoder(shape.text)
        self.resizer = nn.Sequential(
            OrderedDict(
                fc=nn.Linear(self.text_encoder.config.hidden_size, shape.width),
                layer_norm=nn.LayerNorm(shape.width, eps=1e-12),
                drop=nn.Dropout(shape.dropout),
            )
        )
        self.fast_encoder = nn.Linear(shape.width, shape.width)
        self.fast_residual = nn.Linear(shape.width, shape.width)
        for weight in self.fast_residual.parameters():
            nn.init.zeros_(weight)  # so that a new fast branch leaves MDETR's features as they are

    def forward(
        self, video: Features, sentences: Sequence[str], query: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        words, said = encode_text(self.text_encoder, self.tokenizer, sentences)
        places = pad(video.places, (0, 0, 0, words.shape[1]))  # words bring their own
        padding = ~torch.cat([video.inside, said], dim=1)
        slow = self.encoder(video.slow, self.resizer(words), places, padding)
        return self.decoder(query, self._with_fast(slow, video.fast), places, padding, video.real)

    def _with_fast(self, slow: Tensor, fast: Tensor) -> Tensor:
        """Each frame takes the last slow frame's tokens, and corrects the cells by its own."""
        _, frames, count, _ = fast.shape
        held = slow.repeat_interleave(self.stride, dim=1)[:, :frames]
        cells, words = held[:, :, :count], held[:, :, count:]
        cells = cells + self.fast_residual(cells + self.fast_encoder(fast))
        return torch.cat([cells, words], dim=2)


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.encoder_layers))

    def forward(self, cells: Tensor, words: Tensor, places: Tensor, padding: Tensor) -> Tensor:
        """[clips, slow frames, cells + words, width]."""
        clips, frames = cells.shape[:2]
        words, places, padding = (
            part.repeat_interleave(frames, dim=0) for part in (words, places, padding)
        )
        tokens = torch.cat([cells.flatten(0, 1), words], dim=1)
        for layer in self.layers:
            tokens = layer(tokens, places, padding)
        return tokens.unflatten(0, (clips, frames))


class Decoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.layers = nn.ModuleList(DecoderLayer(shape) for _ in range(shape.decoder_layers))
        self.norm = nn.LayerNorm(shape.width)

    def forward(
        self, query: Tensor, tokens: Tensor, places: Tensor, padding: Tensor, real: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Every layer's states [layers, clips, frames, width], and its two attentions."""
        clips, frames, _, width = tokens.shape
        queries = query + sine_code(torch.arange(frames, device=tokens.device), width)
        keys, values = (tokens + places[:, None]).flatten(0, 1), tokens.flatten(0, 1)
        padding = padding.repeat_interleave(frames, dim=0)
        states = queries.new_zeros(clips, frames, width)
        outputs = []
        for layer in self.layers:
            states, *attentions = layer(states, queries, real, keys, values, padding)
            outputs.append((states, *attentions))
        states, attention, gaze = map(torch.stack, zip(*outputs, strict=True))
        return self.norm(states), attention, gaze
