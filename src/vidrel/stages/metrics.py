"""Gathers every model's figures, and sets them beside the paper's."""

import logging
from pathlib import Path

import pandas as pd

from vidrel.report.paper import paper_tables
from vidrel.stages.plan import DONE, WHOLE, Plan, finish, read_output, shard_output
from vidrel.store.atomic import write_text

METRICS, PAPER_TABLES = Path("metrics.csv"), Path("paper_tables.md")

log = logging.getLogger(__name__)


def write_metrics(plan: Plan) -> None:
    outputs = (read_output(shard_output(step, WHOLE)) for step in plan.graph.of_stage("evaluate"))
    rows = [row for output in outputs for row in output["metrics"]]
    metrics = pd.DataFrame(rows, columns=["model", "task", "split", "metric", "value"])
    write_text(METRICS, metrics.to_csv(index=False))
    dataset = plan.settings.dataset
    is_standard = not (dataset.videos or dataset.splits) and plan.settings.train.labels == "base"
    tested = len(plan.annotations("test"))
    write_text(PAPER_TABLES, paper_tables(metrics, str(dataset.name), tested, is_standard))
    log.info("wrote %s, %s", METRICS, PAPER_TABLES)
    finish(DONE / "metrics.json", [METRICS, PAPER_TABLES])
