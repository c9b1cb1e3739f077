"""A benchmark's figures in the layout of OpenVidVRD's tables, beside the published ones."""

import re
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

MODEL = "openvidvrd"
TASKS = {"sgdet": "SGDet", "sgcls": "SGCls", "predcls": "PredCls"}

# Tables I and II: mAP, R@50 and R@100.
HEADLINE = {
    "vidvrd": {
        ("all", "sgdet"): (28.48, 17.15, 19.90),
        ("all", "sgcls"): (30.25, 23.38, 30.66),
        ("all", "predcls"): (38.64, 31.56, 38.42),
        ("novel", "sgdet"): (17.95, 17.69, 19.01),
        ("novel", "sgcls"): (18.25, 28.98, 31.85),
        ("novel", "predcls"): (21.96, 31.24, 39.08),
    },
    "vidor": {
        ("all", "sgdet"): (10.18, 7.65, 9.82),
        ("all", "predcls"): (38.94, 34.68, 43.85),
        ("novel", "sgdet"): (1.45, 5.32, 4.68),
        ("novel", "predcls"): (3.87, 10.24, 12.56),
    },
}
# VidVRD's mAP in these columns, by the variant's name in workflow/configs/ablations.yaml.
COLUMNS = [(split, task) for split in ("all", "novel") for task in ("sgdet", "predcls")]
FULL = tuple(HEADLINE["vidvrd"][column][0] for column in COLUMNS)
ABLATIONS = {
    "Table III: components": {
        "aggregation-only": (13.56, 31.89, 9.69, 13.74),
        "with-refiner": (21.16, 35.58, 15.09, 19.62),
    },
    "Table IV: aggregation": {
        "sum": (22.34, 34.26, 15.78, 18.65),
        "concat": (19.56, 33.75, 14.34, 19.89),
    },
    "Table V: adapters": {
        "both-adapters": (27.88, 37.52, 17.09, 21.50),
        "text-adapter": (28.27, 37.93, 17.05, 21.58),
    },
    "Table VI: prompts": {
        "hand-crafted": (27.35, 37.10, 13.04, 17.83),
        "continuous": (28.27, 37.94, 15.21, 19.21),
        "conditional": (26.85, 37.44, 17.29, 19.88),
    },
}

Published = Sequence[float | None]


def paper_tables(
    metrics: pd.DataFrame, dataset: str, counts: dict[str, int], departures: list[str]
) -> str:
    """Markdown. A table appears if the run has one of its variants."""
    ours = metrics.set_index(["model", "split", "task", "metric"]).value.to_dict()
    models = list(metrics.model.unique())

    def cells(keys: Iterable[tuple[str, ...]], published: Published | None) -> Iterator[str]:
        for index, key in enumerate(keys):
            figure = f"{100 * ours[key]:.2f}" if key in ours else "-"
            yield figure + (f" ({published[index]:.2f})" if published else "")

    def ablation(title: str, rows: dict[str, Published | None]) -> str:
        lines = [
            [model, *cells(((model, *column, "mAP") for column in COLUMNS), published)]
            for model, published in rows.items()
        ]
        return markdown_table(
            title, ["mAP", *(f"{TASKS[task]}, {split}" for split, task in COLUMNS)], lines
        )

    names = ("mAP", "R@50", "R@100")
    published = HEADLINE.get(dataset, {})
    headline = []
    for split, task in sorted(set(zip(metrics.split, metrics.task, strict=True))):
        keys = ((models[0], split, task, name) for name in names)
        headline.append([TASKS[task], split, *cells(keys, published.get((split, task)))])
    parts = [f"# {dataset}: {counts['train']} training and {counts['test']} test videos"]
    parts.append(
        "In percent." + " OpenVidVRD's published figures are in brackets." * bool(published)
    )
    if departures:
        warning = "**This run does not compare with them:**" if published else "This run has"
        parts.append(f"{warning} {'; '.join(departures)}.")
    parts.append(markdown_table(models[0] if models else "", ["task", "split", *names], headline))

    for title, variants in ABLATIONS.items():
        rows = {f"{MODEL}.{name}": figures for name, figures in variants.items()} | {MODEL: FULL}
        if len(rows.keys() & set(models)) > 1:
            parts.append(
                ablation(title, {m: f if dataset == "vidvrd" else None for m, f in rows.items()})
            )
    listed = {f"{MODEL}.{name}" for variants in ABLATIONS.values() for name in variants}
    sweep = [model for model in models if re.fullmatch(rf"{MODEL}\.tokens\d+-learned\d+", model)]
    others = [model for model in models[1:] if model not in {*listed, *sweep}]
    for title, group in (
        ("Figure 4: prompt tokens, and the percentage learned", sweep),
        ("Other variants", others),
    ):
        if group:
            parts.append(ablation(title, dict.fromkeys(group)))
    return "\n\n".join(parts) + "\n"


def markdown_table(title: str, header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    padded = (" | ".join(map(str.ljust, line, widths)) for line in lines)
    return f"## {title}\n\n" + "\n".join(f"| {line} |" for line in padded)
