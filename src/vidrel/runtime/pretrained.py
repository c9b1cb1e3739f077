"""Loads transformers models strictly."""

from typing import Any

import torch
import transformers


def load_pretrained(auto_class: Any, folder: str, dtype: torch.dtype = torch.float32) -> Any:
    """transformers fills in missing weights at random, with only a warning; here they are fatal."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = auto_class.from_pretrained(
        folder, dtype=dtype, output_loading_info=True, trust_remote_code=False
    )
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"it lacks {len(missing)} weights, such as {', '.join(missing[:3])}")
    return model.eval()
