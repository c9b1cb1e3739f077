import shutil

import pytest
import torch

from vidrel import config
from vidrel.core.errors import RunError, VideoError
from vidrel.runtime.batching import map_batched
from vidrel.runtime.device import Device
from vidrel.runtime.weights import fetch_weights


def test_batches_fill_across_videos_and_one_fault_stays_alone():
    def breaks():
        yield 4
        raise VideoError("bad")

    batches = []

    def double(items):
        batches.append(items)
        return [2 * item for item in items]

    sources = [("a", [1, 2, 3]), ("none", []), ("bad", breaks()), ("b", [5, 6])]
    results = dict(map_batched(double, sources, 4))
    assert batches == [[1, 2, 3, 4], [5, 6]]
    assert str(results.pop("bad")) == "bad"
    assert results == {"a": [2, 4, 6], "none": [], "b": [10, 12]}


def test_frames_stream_and_a_video_is_handed_over_when_done():
    taken = []
    endless = (taken.append(number) for number in range(10_000))
    assert next(map_batched(list, [("short", [1]), ("long", endless)], 4)) == ("short", [1])
    assert len(taken) <= 8


def test_out_of_memory_halves_the_batch():
    def two_at_most(items):
        if len(items) > 2:
            raise torch.OutOfMemoryError
        return items

    assert dict(map_batched(two_at_most, [("a", range(11))], 8)) == {"a": list(range(11))}


@pytest.mark.parametrize(("bf16", "dtype"), [(True, torch.bfloat16), (False, torch.float16)])
def test_a_gpu_is_chosen_when_there_is_one(monkeypatch, bf16, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: bf16)
    assert Device.choose(config.Runtime()) == Device("cuda", dtype)


def test_a_missing_device_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RunError, match="no such device"):
        Device.choose(config.Runtime(device="cuda"))


def test_weights_are_known_by_content_not_place(tiny, tmp_path):
    copy = shutil.copytree(tiny("clip"), tmp_path / "copy")
    original = fetch_weights(str(tiny("clip"))).digest
    assert fetch_weights(str(copy)).digest == original
    with (copy / "open_clip_model.safetensors").open("ab") as file:
        file.write(b"\0")
    assert fetch_weights(str(copy)).digest != original
