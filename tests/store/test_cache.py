import h5py
import numpy as np
import pytest

from vidrel.core.errors import RunError
from vidrel.core.tracks import Labels
from vidrel.store.atomic import replacing
from vidrel.store.cache import Cache, DamagedEntry
from vidrel.store.digests import code_digest
from vidrel.store.kept import Kept
from vidrel.store.records import read_record, write_record
from vidrel.store.tables import make_table

LABELS = Labels(["a/b", "犬"], np.array([0.5, 1]))


def test_an_entry_comes_back_and_is_named_by_its_content(tmp_path):
    cache = Cache(tmp_path)
    assert cache.find("label", "aa") is None
    entry = cache.add("label", "aa", LABELS)
    assert cache.find("label", "aa") == entry
    assert cache.read(entry, Labels).names == LABELS.names
    assert cache.add("label", "bb", LABELS).digest == entry.digest


def test_a_second_writer_leaves_the_first_one_s_result_readable(tmp_path):
    cache = Cache(tmp_path)
    first = cache.add("label", "aa", LABELS)
    cache.add("label", "aa", Labels([], np.zeros(0)))
    assert cache.read(first, Labels).names == LABELS.names


def test_a_damaged_entry_is_noticed_and_dropped(tmp_path):
    cache = Cache(tmp_path)
    entry = cache.add("label", "aa", LABELS)
    (tmp_path / entry.file).write_bytes((tmp_path / entry.file).read_bytes()[:-9])
    with pytest.raises(DamagedEntry):
        cache.read(entry, Labels)
    assert cache.find("label", "aa") is None


def test_a_newer_format_is_refused(tmp_path):
    write_record(tmp_path / "r.h5", LABELS)
    with h5py.File(tmp_path / "r.h5", "r+") as file:
        file.attrs["format"] = 99
    with pytest.raises(RunError, match="Upgrade vidrel"):
        read_record(tmp_path / "r.h5", Labels)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "f") as draft:
        draft.write_text("half")
        raise ZeroDivisionError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"f": "old"}


def test_code_digests_follow_imports_and_ignore_comments(tmp_path):
    def after(**files):
        for name, text in files.items():
            (tmp_path / "vidrel" / f"{name}.py").write_text(text)
        return code_digest("vidrel.stage", tmp_path)

    (tmp_path / "vidrel").mkdir()
    first = after(stage="from vidrel import helper", helper="def f(): return 1", other="x = 1")
    assert after(helper='def f():\n    """Doc."""\n    return (1)  # why', other="x = 2") == first
    assert after(helper="def f(): return 2") != first


def test_kept_rows_stay_whole_until_newer_ones_replace_them_all(tmp_path):
    def keep(basis, *names):
        kept = Kept.on_basis(tmp_path, "v", basis)
        for name in names:
            kept.write(name, "key", make_table(name, {"video": ["v"]}))
        kept.keep_only(dict.fromkeys(names, "key"))
        return kept

    old = keep("old", "videos", "tracks", "relations")
    keep("new", "videos", "tracks")
    assert Kept.fullest(tmp_path, "v") == old
    assert keep("new", "relations") == Kept.fullest(tmp_path, "v")
    assert not old.folder.exists()
