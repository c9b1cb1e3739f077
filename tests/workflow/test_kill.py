import os
import signal
import subprocess

import psutil
import pytest

from support import BIN, ROOT, run, table, wait_for, write_video


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("program", "kill"), [("vidrel", os.kill), ("snakemake", os.killpg)])
def test_the_same_command_goes_on_after_kill_9(program, kill, quick, street, tmp_path):
    videos, out = tmp_path / "videos", tmp_path / "out"
    for name, shot in {"a": street[112:120], "b": street[137:187], "c": street[187:195]}.items():
        write_video(videos / f"{name}.mp4", shot)
    words = {
        "vidrel": ["run", videos, "--out", out, "--config", quick],
        "snakemake": ["-s", ROOT / "Snakefile", "--cores", "all", "--configfile", quick,
                      "--config", f"out={out}", f"videos={videos}"],
    }[program]  # fmt: skip

    def detected():
        return len(list(out.glob("cache/detect/*/*.json")))

    first = subprocess.Popen([BIN / program, *words], cwd=tmp_path, start_new_session=True)
    wait_for(lambda: detected() or first.poll() is not None)
    jobs = psutil.Process(first.pid).children(recursive=True)
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        assert "another run is working" in run(program, *words, cwd=tmp_path, status=1).stderr
    finally:
        kill(first.pid, signal.SIGKILL)
        first.wait()
    for job in filter(alive, jobs):
        job.resume()
    wait_for(lambda: not any(map(alive, jobs)))
    done = detected()
    assert 0 < done < 3

    resumed = run(program, *words, cwd=tmp_path)
    assert resumed.computed["detect"] == 3 - done
    assert resumed.computed.keys().isdisjoint({"hash", "sample"})
    assert resumed.loaded("image") == ["caption", "detect", "embed"]
    assert set(table(out, "tracks").video) == {"a", "b", "c"}
