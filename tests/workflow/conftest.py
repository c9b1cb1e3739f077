import json
import shutil

import pytest

from support import run, write_video


@pytest.fixture(scope="session")
def quick(tiny, tmp_path_factory):
    """A config with the real detector on few frames, and a tiny CLIP and BLIP-2."""
    settings = {
        "sample": {"fps": 2},
        "clip": {"model": str(tiny("clip"))},
        "caption": {"model": str(tiny("blip2")), "max_tokens": 6},
        "runtime": {"batch_size": 1},
    }
    path = tmp_path_factory.mktemp("config") / "quick.json"
    path.write_text(json.dumps(settings))
    return path


@pytest.fixture(scope="session")
def first_run(quick, street, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    write_video(folder / "videos/cyclist.mp4", street[112:137])
    return folder, run("vidrel", "run", "videos", "--out", "out", "--config", quick, cwd=folder)


@pytest.fixture
def out(first_run, tmp_path):
    """A finished results folder of one video, moved to a new place."""
    return shutil.copytree(first_run[0] / "out", tmp_path / "out")


@pytest.fixture
def again(out, quick):
    return lambda *words, **options: run(
        "vidrel", "run", *words, "--out", out, "--config", quick, **options
    )
