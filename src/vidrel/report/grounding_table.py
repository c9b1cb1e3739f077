"""A grounding run's figures in the layout of the fusion paper's Table 2."""

import pandas as pd

from vidrel.config.grounding import UNHELD
from vidrel.report.paper import markdown_table

METRICS = ("vIoU", "tIoU", "vIoU@0.3", "vIoU@0.5")
PUBLISHED_ON = "hcstvg2.1", "val"
PUBLISHED = {
    "mmn": (0.280, 0.503, 0.449, 0.227),
    "tubedetr": (0.285, 0.445, 0.426, 0.192),
    f"tubedetr+mmn{UNHELD}": (0.255, 0.445, 0.375, 0.154),
    f"mmn+tubedetr{UNHELD}": (0.313, 0.503, 0.501, 0.252),
}


def grounding_tables(metrics: pd.DataFrame, dataset: str, videos: int, remarks: list[str]) -> str:
    parts = [f"# {dataset}: {videos} videos"]
    for part, rows in metrics.groupby("split", sort=False):
        published = PUBLISHED if (dataset, part) == PUBLISHED_ON else {}
        lines = []
        for model, own in rows.groupby("model", sort=False):
            ours = dict(zip(own.metric, own.value, strict=True))
            cells = [f"{ours[name]:.3f}" if name in ours else "-" for name in METRICS]
            quoted = [f" ({value:.3f})" for value in published.get(str(model), ())] or [""] * 4
            lines.append([str(model), *map(str.__add__, cells, quoted)])
        title = str(part) + "; in brackets, published on all 3,482 videos" * bool(published)
        parts.append(markdown_table(title, ["model", *METRICS], lines))
    if metrics.empty:
        parts.append("No part has labels. The submissions are in predictions/.")
    return "\n\n".join([*parts, *(f"{remark}." for remark in remarks)]) + "\n"
