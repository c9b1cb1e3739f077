"""The `vidrel` command. Heavy imports happen inside each subcommand, so that help is quick."""

import argparse
import gc
import json
import sys
from pathlib import Path

from vidrel.core.errors import RunError, VideoError


def main() -> None:
    arguments = _parser().parse_args()
    try:
        arguments.command(arguments)
    except (RunError, VideoError, OSError) as error:
        sys.exit(f"vidrel: {error}")


def _run(arguments: argparse.Namespace) -> None:
    from vidrel.config import load_settings
    from vidrel.config_files import parse_assignment, read_config
    from vidrel.stages.launch import find_config, run_workflow

    keys = "videos", "out", "objects", "predicates", "queries", "queries_file"
    named = {key: getattr(arguments, key) for key in keys}
    settings = load_settings(
        *(read_config(find_config(name)) for name in arguments.config),
        *map(parse_assignment, arguments.set),
        {key: value for key, value in named.items() if value not in (None, [])},
    )
    run_workflow(
        settings,
        cores=arguments.cores,
        profile=arguments.profile,
        until=arguments.until,
        forcerun=arguments.forcerun,
        dry_run=arguments.dry_run,
    )


def _probe(arguments: argparse.Namespace) -> None:
    from vidrel.video.decode import probe

    try:
        print(json.dumps(probe(arguments.video)))
    except VideoError as error:
        raise RunError(f"{arguments.video}: {error}") from None


def _evaluate_relations(arguments: argparse.Namespace) -> None:
    from vidrel.stages.score_file import score_file

    gc.disable()  # or it takes longer than parsing the millions of boxes does
    metrics = score_file(
        arguments.annotations, arguments.predictions, arguments.split, arguments.splits
    )
    _print_metrics(metrics, arguments.json)


def _evaluate_grounding(arguments: argparse.Namespace) -> None:
    from vidrel.stages.tube_commands import score_tube_file

    gc.disable()
    metrics = score_tube_file(arguments.annotations, arguments.predictions, arguments.vidor)
    _print_metrics(metrics, arguments.json)


def _fuse(arguments: argparse.Namespace) -> None:
    from vidrel.stages.tube_commands import fuse_files

    gc.disable()
    fusion = fuse_files(arguments.temporal, arguments.spatial, arguments.annotations, arguments.out)
    print(f"{arguments.out}: {fusion.summary()}", file=sys.stderr)


def _print_metrics(metrics: dict[str, float], as_json: bool) -> None:
    width = max(map(len, metrics))
    lines = (f"{name:{width}} {value:.4f}" for name, value in metrics.items())
    print(json.dumps(metrics) if as_json else "\n".join(lines))


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a number from 1 up, got {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    about = "Tracks, captions and open-vocabulary relations from videos."
    parser = argparse.ArgumentParser(prog="vidrel", description=about)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="add videos to a results folder and bring it up to date")
    run.set_defaults(command=_run)
    add = run.add_argument
    add("videos", nargs="*", metavar="VIDEO_OR_FOLDER", help="folders are searched at any depth")
    add("--out", metavar="DIR", help="the results folder (default: results)")
    add("--query", action="append", dest="queries", metavar="TEXT", help="find it in every video")
    add("--queries", dest="queries_file", metavar="FILE", help="CSV or JSON Lines: video, sentence")
    add("--objects", metavar="A,B", help="names for the objects (default: the detector's)")
    add("--predicates", metavar="A,B", help="the relations to look for")
    add("--config", action="append", default=[], metavar="NAME_OR_FILE", help="more settings")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="such as sample.fps=10")
    add("--cores", type=_positive, metavar="N", help="default: all")
    add("--profile", metavar="NAME_OR_FOLDER", help="a Snakemake profile")
    add("--until", metavar="TARGET", help="stop after a stage, or a table such as tracks")
    add("--forcerun", action="append", default=[], metavar="STAGE", help="compute it again")
    add("--dry-run", action="store_true", help="list the jobs without running them")

    probe = commands.add_parser("probe", help="print a video's frames, size and rate as JSON")
    probe.set_defaults(command=_probe)
    probe.add_argument("video", type=Path, metavar="VIDEO")

    evaluate = commands.add_parser("evaluate", help="score a file of predictions")
    kinds = evaluate.add_subparsers(required=True, metavar="KIND")
    relations = kinds.add_parser("relations", help="in the format of VidVRD and VidOR")
    relations.set_defaults(command=_evaluate_relations)
    add = relations.add_argument
    add("--annotations", type=Path, required=True, metavar="DIR")
    add("--predictions", type=Path, required=True, metavar="FILE")
    add("--split", choices=["all", "novel"], default="all")
    add(
        "--splits", type=Path, metavar="FILE", help="base and novel names, if not the standard ones"
    )
    add("--json", action="store_true", help="print one JSON object")

    grounding = kinds.add_parser("grounding", help="tubes, on HC-STVG or VidSTG")
    grounding.set_defaults(command=_evaluate_grounding)
    add = grounding.add_argument
    add("--annotations", type=Path, required=True, metavar="FILE")
    add("--predictions", type=Path, required=True, metavar="FILE")
    add("--vidor", type=Path, metavar="DIR", help="VidOR's annotations, which hold VidSTG's boxes")
    add("--json", action="store_true", help="print one JSON object")

    fuse = commands.add_parser("fuse", help="join one file's spans with another's boxes")
    fuse.set_defaults(command=_fuse)
    add = fuse.add_argument
    add("--temporal", type=Path, required=True, metavar="FILE", help="gives the spans")
    add("--spatial", type=Path, required=True, metavar="FILE", help="gives the boxes")
    add("--annotations", type=Path, metavar="FILE", help="names the queries that a file numbers")
    add("--out", type=Path, required=True, metavar="FILE", help="an HC-STVG submission")
    return parser
