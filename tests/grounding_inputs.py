"""Seeded weights and inputs, for which the authors' programs gave the outputs in grounding/data.

Everything is drawn by name from NumPy's legacy generator, whose stream never changes.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from vidrel.grounding.mmn.losses import Example as Video
from vidrel.grounding.mmn.moments import moment_ious, pool_parts
from vidrel.grounding.text_encoder import words_of
from vidrel.grounding.tubedetr.examples import Example as Clip

SENTENCES = ["the man in the red coat turns and sits down", "a girl waves", "the tall man leaves"]
TUBEDETR_ARGS = {
    "backbone": "resnet18",
    "hidden_dim": 32,
    "nheads": 4,
    "enc_layers": 2,
    "dec_layers": 2,
    "dim_feedforward": 48,
    "stride": 4,
    "video_max_len_train": 8,
    "resolution": 64,
    "fps": 5,
}
MMN_SIZES = {"features": 12, "clips": 4, "width": 16, "kernel": 3, "layers": 3, "joint": 8}


def recorded(name):
    return json.loads((Path(__file__).parent / f"grounding/data/{name}.json").read_text())


def stream(name):
    return np.random.RandomState(zlib.crc32(name.encode()))


def seeded_weights(model):
    """At scales that carry a signal through every layer. None is left at zero."""
    weights = {}
    for key, value in model.state_dict().items():
        noise = torch.tensor(stream(key).uniform(-1, 1, value.shape), dtype=torch.float32)
        if value.dim() > 1:
            weights[key] = noise * (3 / value[0].numel()) ** 0.5
        elif key.endswith(("weight", "running_var")):
            weights[key] = 1 + 0.2 * noise
        else:
            weights[key] = (0.1 * noise).to(value.dtype)
    return weights


def seeded_mmn(network):
    """MMN divides by the kernel's area after each convolution: without a gain, all tubes tie."""
    weights = seeded_weights(network)
    for layer in range(network.shape.layers):
        weights[f"norms.{layer}.weight"] *= network.shape.kernel**2
    return weights


def text_folder(folder, kind):
    numbers = {word: n for n, word in enumerate(["<s>", "<pad>", "</s>", *words_of(SENTENCES)])}
    tokenizer = Tokenizer(models.WordLevel(numbers, "<pad>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    special = [("<s>", 0), ("</s>", 2)]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=special)
    hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(
        folder
    )
    sizes = {
        "roberta": {"hidden_size": 24, "intermediate_size": 32, "num_attention_heads": 2},
        "distilbert": {"dim": 24, "hidden_dim": 32, "n_heads": 2},
    }
    config = hf.AutoConfig.for_model(kind, vocab_size=32, num_hidden_layers=1, **sizes[kind])
    hf.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return str(folder)


def pictures(name, count, height, width):
    """Coloured blocks: to a ResNet, all frames of fine noise look alike."""
    blocks = stream(name).randint(0, 256, (count, height // 16 + 1, width // 16 + 1, 3))
    return torch.tensor(blocks.repeat(16, 1).repeat(16, 2)[:, :height, :width], dtype=torch.uint8)


def boxes(name, count):
    return (np.array([10, 8, 45, 50]) + stream(name).uniform(-5, 5, (count, 4))).astype(np.float32)


def clips():
    """Each is padded to the other in some way: in length, height, width or words."""
    return [
        Clip(pictures("wide", 7, 64, 106), SENTENCES[1], 2, torch.tensor(boxes("wide", 3))),
        Clip(pictures("tall", 5, 100, 64), SENTENCES[0], 0, torch.tensor(boxes("tall", 4))),
    ]


def tubes(video):
    """First frames and boxes: of the truth, and of candidates of which the last is the person."""
    spans = [[(0, 40), (22, 3), (4, 37)], [(5, 50), (10, 33)], [(9, 28)]][video]
    candidates = [
        (start, boxes(f"tube {video} {n}", length) + 14 * (len(spans) - 1 - n))
        for n, (start, length) in enumerate(spans)
    ]
    return (12, boxes(f"truth {video}", 20)), candidates


def samples(video, tube, width):
    return stream(f"samples {video} {tube}").normal(size=([21, 3, 70][tube], width))


def videos(shape):
    made = []
    for video, sentence in enumerate(SENTENCES):
        truth, candidates = tubes(video)
        features = [samples(video, tube, shape.features) for tube in range(len(candidates))]
        parts = np.stack([pool_parts(each, shape.parts) for each in features])
        ious = np.stack([moment_ious(*tube, *truth, shape.clips) for tube in candidates])
        made.append(Video(torch.tensor(parts), [sentence], torch.tensor(ious)[None]))
    return made
