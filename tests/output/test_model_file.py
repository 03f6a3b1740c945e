import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import known_gmtm, three_wells

import slowmodes as sm

DATA = sm.Trajectories(three_wells(4000)[0], names=["x", "φ"], dt="2 ps", periodic={"φ": "radians"})
STORED = Path(__file__).parent / "stored"


def test_an_estimator_comes_back_whole(make, tmp_path):
    fitted = make("4 ps").fit(DATA)
    sm.save(fitted, tmp_path / "model")
    loaded = sm.load(tmp_path / "model")
    assert (loaded.get_params(), loaded.notes_, loaded.time_unit_) == (
        fitted.get_params(),
        fitted.notes_,
        "ps",
    )
    np.testing.assert_array_equal(loaded.timescales_, fitted.timescales_)
    np.testing.assert_array_equal(loaded.transform(DATA)[0], fitted.transform(DATA)[0])
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize(
    "estimator", [sm.BayesianGMTM(1, 3, n_samples=16), sm.BayesianMSM(1, 8, n_samples=16)]
)
def test_posteriors_and_bootstraps_come_back(estimator, tmp_path):
    replicates = sm.bootstrap(estimator.fit(DATA), DATA, 10)
    sm.save(estimator, tmp_path / "a.npz")
    sm.save(replicates, tmp_path / "b.npz")
    np.testing.assert_array_equal(
        sm.load(tmp_path / "a.npz").timescale_samples_, estimator.timescale_samples_
    )
    np.testing.assert_array_equal(sm.load(tmp_path / "b.npz").timescales, replicates.timescales)


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.npz")))
def test_stored_files_still_give_their_values(name):
    """Never write these files again. A new format adds its own."""
    expected = json.loads((STORED / "values.json").read_text())
    loaded, points = sm.load(STORED / f"{name}.npz"), np.array(expected["points"])
    if isinstance(loaded, sm.StateMap):
        assert loaded.assign(points).tolist() == expected["states"]
    values = loaded.timescales[:, :2] if "bootstrap" in name else loaded.transform(points)[:, :2]
    np.testing.assert_allclose(values, expected[name], rtol=1e-7, atol=1e-9)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    sm.save(known_gmtm(), path := tmp_path_factory.mktemp("saved") / "model.npz")
    return path


@given(st.floats(0, 0.999), st.booleans())
def test_damage_is_found_or_harmless(saved, place, truncate):
    raw = bytearray(saved.read_bytes())
    raw[index := int(place * len(raw))] ^= 0x55
    (damaged := saved.with_name("damaged.npz")).write_bytes(raw[:index] if truncate else raw)
    try:
        np.testing.assert_array_equal(sm.load(damaged).timescales, known_gmtm().timescales)
    except sm.InputError as error:
        assert "damaged" in str(error)


def with_header(path, **header):
    np.savez(path, slowmodes=np.frombuffer(json.dumps(header).encode(), np.uint8))
    return path


def test_a_newer_file_says_to_upgrade(tmp_path):
    with pytest.raises(sm.InputError, match=r"format 99, from slowmodes 7\.0.*Upgrade"):
        sm.load(with_header(tmp_path / "m.npz", format=99, written_by="7.0"))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(tmp_path):
    trap = Trap(tmp_path / "sprung")
    (tmp_path / "a.npz").write_bytes(pickle.dumps(trap))
    np.savez(tmp_path / "b.npz", slowmodes=np.array([trap]))
    with_header(tmp_path / "c.npz", format=1, content={"kind": "Path", "fields": {}})
    for name in "abc":
        with pytest.raises(sm.InputError, match="not a slowmodes model"):
            sm.load(tmp_path / f"{name}.npz")
    assert not trap.path.exists()


def test_what_cannot_be_saved_leaves_the_old_file(tmp_path):
    (path := tmp_path / "m.npz").write_text("earlier")
    with pytest.raises(sm.InputError, match="kernel function"):
        sm.save(sm.KernelTICA(kernel=lambda x, z: x @ z.T).fit(DATA), path)
    assert path.read_text() == "earlier"
