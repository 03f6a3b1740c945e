import errno
import gc
import os
import time

import numpy as np
import pytest
from molecules import peptide, write_system

import slowmodes as sm
from slowmodes.data import feature_cache, md_files
from slowmodes.data.md import read_md


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SLOWMODES_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def system(tmp_path, cache):
    return write_system(tmp_path, 2, 30, suffix=".trr")


@pytest.fixture
def touched(monkeypatch):
    """The files that MDTraj has been asked to open."""
    paths, real = [], md_files.opened
    monkeypatch.setattr(md_files, "opened", lambda path: paths.append(path) or real(path))
    return paths


def load(paths, top, features=None):
    return np.array([found.runs[0].read(0, 30) for found in read_md(paths, top, features)[0]])


def test_only_new_files_are_opened(system, touched):
    paths, top = system
    features = ["backbone", f"positions:reference={paths[0]}"]
    first = load(paths[:1], top, features)
    touched.clear()
    np.testing.assert_array_equal(load(paths[:1], top, features), first)
    assert touched == []
    load(paths, top, features)
    assert set(touched) == {str(paths[1])}


def test_entries_are_float32_npy_files(system, cache):
    values = load(system[0][:1], system[1])
    stored = np.load(next(cache.rglob("*.npy")))
    assert stored.dtype == np.float32
    np.testing.assert_array_equal(stored, values[0])


def test_a_rewritten_file_of_the_same_size_and_date_is_read_again(system):
    paths, top = system
    before, status = load(paths, top), paths[0].stat()
    paths[0].write_bytes(paths[1].read_bytes())
    os.utime(paths[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    np.testing.assert_array_equal(load(paths, top)[0], before[1])


def test_a_file_that_changes_after_opening_is_refused(system):
    paths, top = system
    [found], _ = read_md(paths[:1], top)
    paths[0].write_bytes(paths[1].read_bytes())
    with pytest.raises(sm.InputError, match="changed"):
        found.runs[0].read(0, 1)


def test_features_and_topology_are_in_the_key(system):
    paths, top = system
    assert not np.allclose(load(paths, top, "contacts"), load(paths, top, "contacts:cutoff=1"))
    before = load(paths, top, "positions")
    turned = peptide(n_frames=1)
    turned.xyz = turned.xyz[..., [1, 2, 0]]
    turned.save(str(top))
    assert not np.allclose(load(paths, top, "positions"), before, atol=0.1)


@pytest.mark.parametrize("damage", [lambda b: b[:-4], lambda b: b"", lambda b: bytes(len(b))])
def test_damaged_entries_are_replaced(system, cache, touched, damage):
    expected = load(*system)
    for path in cache.rglob("*.np[yz]"):
        path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(load(*system), expected)
    touched.clear()
    load(*system)
    assert touched == []


def test_a_function_is_kept_for_its_data_alone(system, cache):
    for number in (1, 2):
        assert (load(*system, lambda frames, n=number: np.full(len(frames), n)) == number).all()
    gc.collect()
    assert not list(cache.rglob("*.npy"))


def test_unused_entries_are_pruned(system, cache, touched):
    paths, top = system

    def age(days):
        for path in (cache / "features").iterdir():
            then = min(path.stat().st_mtime, time.time()) - days * 86_400
            os.utime(path, (then, then))

    load(paths, top)
    (cache / "features" / "notes").mkdir()
    age(20)
    load(paths[:1], top)
    age(20)
    touched.clear()
    load(paths, top)
    assert set(touched) == {str(paths[1])}
    assert (cache / "features" / "notes").exists()


def test_an_unusable_cache_folder_stops_nothing(system, monkeypatch):
    expected = load(*system)
    monkeypatch.setenv("SLOWMODES_CACHE", str(system[1] / "below a file"))
    np.testing.assert_array_equal(load(*system), expected)


def test_a_full_disk_stops_nothing(system, cache, monkeypatch):
    def full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(feature_cache, "atomic_write", full)
    assert np.isfinite(load(*system)).all()
    assert not list(cache.rglob("*.np[yz]"))
