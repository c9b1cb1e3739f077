"""Weights published by others: TubeDETR's own, and MDETR's or ImageNet's to start training from."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from vidrel.core.errors import RunError
from vidrel.grounding.text_encoder import SmallText
from vidrel.grounding.tubedetr.network import TubeDetr
from vidrel.grounding.tubedetr.shape import Shape
from vidrel.runtime.checkpoints import load_strictly, read_checkpoint

SIZES = {
    "backbone": "backbone",
    "width": "hidden_dim",
    "heads": "nheads",
    "encoder_layers": "enc_layers",
    "decoder_layers": "dec_layers",
    "feed_forward": "dim_feedforward",
    "stride": "stride",
    "window": "video_max_len_train",
    "resolution": "resolution",
    "fps": "fps",
}
# The authors' ablations. Their weights can have the usual shapes, and would give wrong answers.
USUAL = {
    "dilation": False,
    "fast_mode": "",
    "no_time_embed": False,
    "no_tsa": False,
    "pass_pos_and_query": True,
}
UNUSED = (
    "transformer.text_encoder.embeddings.position_ids",  # saved by old versions of transformers
    "transformer.text_encoder.pooler.",
    "transformer.time_embed.te",  # the sine code
)
ONLY_IN_MDETR = ("class_embed.", "contrastive_", "isfinal_embed.", "transformer.CLS.")
NOT_IN_MDETR = ("sted_embed.", "transformer.fast_")


def load_published(path: Path, text: str | SmallText) -> TubeDetr:
    """The checkpoint gives the shape; RoBERTa's folder, `text`, gives the tokenizer."""
    checkpoint = read_checkpoint(path)
    args = vars(checkpoint["args"]) if isinstance(checkpoint.get("args"), Namespace) else {}
    if lacking := [name for name in SIZES.values() if name not in args]:
        raise RunError(f"{path} is no TubeDETR checkpoint: its args lack {', '.join(lacking)}.")
    if odd := [
        f"{key}={args[key]}" for key, usual in USUAL.items() if args.get(key, usual) != usual
    ]:
        raise RunError(f"{path} is a variant of TubeDETR that vidrel lacks: {', '.join(odd)}.")
    network = TubeDetr(Shape(text, **{ours: args[theirs] for ours, theirs in SIZES.items()}))
    load_strictly(network, _weights(checkpoint, path, UNUSED), path)
    return network.eval()


def start_from(network: TubeDetr, path: Path) -> None:
    """MDETR's checkpoint or a ResNet's, told apart by content."""
    is_mdetr = read_checkpoint(path).keys() & {"model", "model_ema"}
    (start_from_mdetr if is_mdetr else start_from_imagenet)(network, path)


def start_from_mdetr(network: TubeDetr, path: Path) -> None:
    """Its first object query becomes every frame's. The fast branch and span head stay new."""
    weights = _weights(read_checkpoint(path), path, UNUSED + ONLY_IN_MDETR)
    if "query_embed.weight" in weights:
        weights["query_embed.weight"] = weights["query_embed.weight"][:1]
    new = {key: new for key, new in network.state_dict().items() if key.startswith(NOT_IN_MDETR)}
    load_strictly(network, new | weights, path)


def start_from_imagenet(network: TubeDetr, path: Path) -> None:
    """The backbone alone, from a classifier with torchvision's names."""
    weights = {
        key: value
        for key, value in read_checkpoint(path).items()
        if not key.startswith("fc.") and not key.endswith(".num_batches_tracked")
    }
    load_strictly(network.get_submodule("backbone.0.body"), weights, path)


def _weights(checkpoint: dict[str, Any], path: Path, without: tuple[str, ...]) -> dict[str, Any]:
    weights = checkpoint.get("model_ema") or checkpoint.get("model")
    if not isinstance(weights, dict):
        raise RunError(f"{path} holds no weights under `model_ema` or `model`.")
    return {key: value for key, value in weights.items() if not key.startswith(without)}
