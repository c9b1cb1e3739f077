from vidrel.config import load_settings
from vidrel.config_files import read_config
from vidrel.datasets.vocabulary import standard_vocabulary
from vidrel.report.paper import ABLATIONS
from vidrel.stages.graph import Graph

from support import ROOT


def graph(**settings):
    configs = (
        read_config(ROOT / f"workflow/configs/{name}.yaml") for name in ("vidvrd", "ablations")
    )
    return Graph(
        load_settings(*configs, {"dataset.root": "data"}, settings), standard_vocabulary("vidvrd")
    )


def test_training_rests_on_training_videos_alone():
    paper = graph()
    assert {paper.steps[name].part for name in paper.upstream(["train@openvidvrd"])} == {
        "",
        "train",
    }


def test_every_published_ablation_is_trained_on_one_set_of_features():
    paper = graph()
    for variants in ABLATIONS.values():
        assert {f"train@openvidvrd.{name}" for name in variants} <= paper.steps.keys()
    assert paper.of_stage("embed") == ["embed", "embed@annotated", "embed@train"]


def test_without_captions_no_variant_pretends_to_aggregate():
    steps = graph(caption={"enabled": False}).steps
    assert steps["train@openvidvrd"].settings["network"]["aggregation"] == "none"
    assert "train@openvidvrd.sum" not in steps
