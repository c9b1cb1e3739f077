"""The language model inside a grounding network: a pretrained one, or a small new one."""

import json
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


@dataclass(frozen=True)
class SavedText:
    """All of a language model but its weights, so that a network's file needs no other."""

    config: str
    tokenizer: str
    pad_token: str
    max_tokens: int

    @classmethod
    def of(cls, model: Any, tokenizer: Any) -> "SavedText":
        config = {key: value for key, value in model.config.to_dict().items() if key[0] != "_"}
        vocabulary = json.loads(tokenizer.backend_tokenizer.to_str())
        vocabulary |= {"padding": None, "truncation": None}  # left by whichever call came last
        texts = (json.dumps(part, sort_keys=True) for part in (config, vocabulary))
        return cls(next(texts), next(texts), tokenizer.pad_token, tokenizer.model_max_length)


Text = str | SmallText | SavedText


def words_of(sentences: Iterable[str]) -> tuple[str, ...]:
    split = pre_tokenizers.Whitespace().pre_tokenize_str
    return tuple(sorted({word for sentence in sentences for word, _ in split(sentence.lower())}))


def text_encoder(source: Text) -> tuple[Any, Any]:
    """A model and its tokenizer. A string is the folder of a masked language model."""
    if isinstance(source, SmallText):
        return _small(source)
    if isinstance(source, SavedText):
        config = hf.AutoConfig.for_model(**json.loads(source.config))
        return hf.AutoModelForMaskedLM.from_config(config).base_model, hf.PreTrainedTokenizerFast(
            tokenizer_object=Tokenizer.from_str(source.tokenizer),
            pad_token=source.pad_token,
            model_max_length=source.max_tokens,
        )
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
