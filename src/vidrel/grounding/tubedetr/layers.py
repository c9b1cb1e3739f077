"""The layers of the encoder, the decoder and the heads."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import relu

from vidrel.grounding.tubedetr.shape import Shape


class _Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.self_attn = _attention(shape)
        self.norm1 = nn.LayerNorm(shape.width)
        self.linear1 = nn.Linear(shape.width, shape.feed_forward)
        self.linear2 = nn.Linear(shape.feed_forward, shape.width)
        self.drop = nn.Dropout(shape.dropout)

    def feed_forward(self, states: Tensor) -> Tensor:
        return states + self.drop(self.linear2(self.drop(relu(self.linear1(states)))))


class EncoderLayer(_Layer):
    """The cells of one frame and the words of the sentence attend to each other."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.norm2 = nn.LayerNorm(shape.width)

    def forward(self, tokens: Tensor, places: Tensor, padding: Tensor) -> Tensor:
        placed = tokens + places
        # Asked for no weights, torch's layer runs on scaled_dot_product_attention.
        seen, _ = self.self_attn(placed, placed, tokens, padding, need_weights=False)
        return self.norm2(self.feed_forward(self.norm1(tokens + self.drop(seen))))


class DecoderLayer(_Layer):
    """A frame's query attends to the other frames' queries, then to its own frame's tokens."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.cross_attn_image = _attention(shape)
        self.norm3 = nn.LayerNorm(shape.width)
        self.norm4 = nn.LayerNorm(shape.width)

    def forward(
        self,
        states: Tensor,  # [clips, frames, width]
        queries: Tensor,  # [frames, width]
        real: Tensor,  # [clips, frames]
        keys: Tensor,  # [clips * frames, tokens, width]
        values: Tensor,
        padding: Tensor,  # [clips * frames, tokens]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The new states; the attention over time, which eq. 9 needs; and that over the tokens."""
        timed = states + queries
        seen, attention = self.self_attn(timed, timed, states, ~real)
        states = self.norm1(states + self.drop(seen))
        each = (states + queries).flatten(0, 1)[:, None]
        seen, gaze = self.cross_attn_image(each, keys, values, padding)
        states = self.norm3(states + self.drop(seen.reshape(states.shape)))
        return self.norm4(self.feed_forward(states)), attention, gaze.reshape(*states.shape[:2], -1)


class Head(nn.Module):
    """Dropout follows every layer, the last too, as when the published weights were trained."""

    def __init__(self, widths: list[int], dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.drop = nn.Dropout(dropout)

    def forward(self, states: Tensor) -> Tensor:
        *hidden, last = self.layers
        for layer in hidden:
            states = self.drop(relu(layer(states)))
        return self.drop(last(states))


def _attention(shape: Shape) -> nn.MultiheadAttention:
    return nn.MultiheadAttention(shape.width, shape.heads, shape.dropout, batch_first=True)
