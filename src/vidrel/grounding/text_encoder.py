"""The language model inside a grounding network: a pretrained one, or a small new one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import transformers as hf
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor

from vidrel.runtime.pretrained import load_pretrained

SPECIAL = ("<pad>", "<unk>", "<s>")
SMALL_MAX_TOKENS = 64


@dataclass(frozen=True)
class SmallText:
    """A DistilBERT to train from scratch, with one token for each of these words."""

    words: tuple[str, ...]
    width: int = 64
    layers: int = 1
    heads: int = 4


def words_of(sentences: Iterable[str]) -> tuple[str, ...]:
    split = pre_tokenizers.Whitespace().pre_tokenize_str
    return tuple(sorted({word for sentence in sentences for word, _ in split(sentence.lower())}))


def text_encoder(source: str | SmallText) -> tuple[Any, Any]:
    """A model and its tokenizer. A string is the folder of a masked language model."""
    if isinstance(source, SmallText):
        return _small(source)
    # By way of the masked model, because that has no pooler, which RoBERTa's files lack.
    model = load_pretrained(hf.AutoModelForMaskedLM, source).base_model
    return model.train(), hf.AutoTokenizer.from_pretrained(source, trust_remote_code=False)


def encode_text(model: Any, tokenizer: Any, sentences: Sequence[str]) -> tuple[Tensor, Tensor]:
    """States [sentences, tokens, width], and which tokens are real."""
    tokens = tokenizer(list(sentences), padding=True, truncation=True, return_tensors="pt")
    ids, real = tokens["input_ids"].to(model.device), tokens["attention_mask"].to(model.device)
    return model(input_ids=ids, attention_mask=real).last_hidden_state, real.bool()


def _small(text: SmallText) -> tuple[Any, Any]:
    numbers = {word: number for number, word in enumerate([*SPECIAL, *text.words])}
    tokenizer = Tokenizer(models.WordLevel(numbers, "<unk>"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    # With a first token even an empty sentence has something to attend to.
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", numbers["<s>"])]
    )
    config = hf.DistilBertConfig(
        vocab_size=len(SPECIAL) + len(text.words),
        max_position_embeddings=SMALL_MAX_TOKENS,
        dim=text.width,
        hidden_dim=2 * text.width,
        n_layers=text.layers,
        n_heads=text.heads,
        dropout=0.0,
        attention_dropout=0.0,
    )
    return hf.DistilBertModel(config), hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", model_max_length=SMALL_MAX_TOKENS
    )
