"""The real architectures, tiny and random, saved to folders as a user's own models would be."""

import json

import open_clip
import torch
import transformers as hf
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

LAYERS = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
ENCODER = LAYERS | {"intermediate_size": 32}
WORDS = "a photo of dog cat ball red tennis man the on in runs sits big small".split()


def clip(folder):
    torch.manual_seed(0)
    config = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
        "text_cfg": {"width": 16, "heads": 2, "layers": 1},
    }
    save_file(open_clip.CLIP(**config).state_dict(), folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    return folder


def blip2(folder):
    """Its processor is not told the number of query tokens, like those of older checkpoints."""
    tokenizer = _tokenizer("</s> $A")
    images = hf.BlipImageProcessor(size={"height": 32, "width": 32})
    processor = hf.Blip2Processor(images, tokenizer)
    text = {"model_type": "opt", "ffn_dim": 32, "word_embed_proj_dim": 32, "init_std": 0.5}
    config = hf.Blip2Config(
        vision_config=ENCODER | {"image_size": 32, "patch_size": 8, "initializer_range": 0.5},
        qformer_config=ENCODER | {"encoder_hidden_size": 32, "initializer_range": 0.5},
        text_config=LAYERS | text | {"vocab_size": len(tokenizer)},
        num_query_tokens=4,
        initializer_range=0.5,
    )
    return _save(folder, hf.Blip2ForConditionalGeneration, config, processor)


def owlv2(folder):
    config = hf.Owlv2Config(
        text_config=ENCODER | {"vocab_size": 32, "bos_token_id": 2, "eos_token_id": 2},
        vision_config=ENCODER | {"image_size": 64, "patch_size": 16},
        projection_dim=32,
        initializer_factor=0.1,
    )
    images = hf.Owlv2ImageProcessor(size={"height": 64, "width": 64})
    processor = hf.Owlv2Processor(images, _tokenizer("<s> $A </s>"))
    return _save(folder, hf.Owlv2ForObjectDetection, config, processor)


def grounding_dino(folder):
    backbone = hf.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_indices=[2, 3, 4])
    config = hf.GroundingDinoConfig(
        backbone_config=backbone,
        text_config=ENCODER | {"model_type": "bert", "vocab_size": 1024},
        d_model=32,
        encoder_layers=1,
        decoder_layers=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=32,
        num_queries=10,
        max_text_len=16,
    )
    # The model finds the ends of phrases by BERT's own token numbers.
    known = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: "."}
    known |= dict(enumerate(WORDS, start=200))
    vocabulary = {known.get(number, f"[unused{number}]"): number for number in range(1024)}
    images = hf.GroundingDinoImageProcessor(size={"shortest_edge": 224, "longest_edge": 320})
    processor = hf.GroundingDinoProcessor(images, hf.BertTokenizer(vocab=vocabulary))
    return _save(folder, hf.GroundingDinoForObjectDetection, config, processor)


def _tokenizer(template):
    vocabulary = {word: n for n, word in enumerate(["<unk>", "<s>", "</s>", "<pad>", *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    special = [("<s>", 1), ("</s>", 2)]
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=special)
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, unk_token="<unk>", eos_token="</s>", pad_token="<pad>"
    )


def _save(folder, architecture, config, processor):
    torch.manual_seed(0)
    architecture(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
