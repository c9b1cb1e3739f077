import argparse
import os
from pathlib import Path

import pytest
import torch

from vidrel.core.errors import RunError
from vidrel.runtime.checkpoints import load_strictly, read_checkpoint


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickled_callable_is_refused_without_running(tmp_path, zipped):
    path, trace = tmp_path / "weights.pth", tmp_path / "ran"
    torch.save({"args": MakesAFolder(trace)}, path, _use_new_zipfile_serialization=zipped)
    with pytest.raises(RunError, match=r"weights\.pth: it asks for \w+\.mkdir"):
        read_checkpoint(path)
    assert not trace.exists()
    torch.load(path, weights_only=False)  # the file does what it was made to do
    assert trace.exists()


@pytest.mark.parametrize("zipped", [True, False])
def test_a_saved_command_line_is_read(tmp_path, zipped):
    content = {"args": argparse.Namespace(output_dir=Path("runs/1")), "bias": torch.ones(2)}
    torch.save(content, tmp_path / "a.pth", _use_new_zipfile_serialization=zipped)
    found = read_checkpoint(tmp_path / "a.pth")
    assert (str(found["args"].output_dir), found["bias"].tolist()) == ("runs/1", [1, 1])


def test_what_is_no_checkpoint_is_named(tmp_path):
    torch.save([1], tmp_path / "list.pth")
    (tmp_path / "cut.pth").write_bytes((tmp_path / "list.pth").read_bytes()[:200])
    (tmp_path / "page.pth").write_text("<html>Quota exceeded</html>")
    causes = {"list": "no named weights", "cut": "damaged", "page": "damaged", "gone": "No such"}
    for name, cause in causes.items():
        with pytest.raises(RunError, match=f"{name}.pth: .*{cause}"):
            read_checkpoint(tmp_path / f"{name}.pth")


def test_weights_that_do_not_fit_are_named_and_none_is_loaded():
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Linear(3, 1))
    weights = {key: torch.zeros_like(value) for key, value in model.state_dict().items()}
    weights |= {"0.weight": torch.zeros(3, 5), "2.bias": weights.pop("1.bias"), "0.bias": None}
    with pytest.raises(RunError) as refusal:
        load_strictly(model, weights, Path("other.pth"))
    assert str(refusal.value).splitlines() == [
        "The weights in other.pth do not fit the model.",
        "  1 missing: 1.bias",
        "  1 unexpected: 2.bias",
        "  2 of another shape: 0.weight is [3, 5], not [3, 2]; 0.bias is NoneType, not [3]",
    ]
    assert model[1].weight.any()
