import contextlib
import io
import json
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import graphlace as gl
from graphlace import filters
from graphlace._saving.records import RECORDS
from tests.saved_examples import EXAMPLES, IDS, RING, new_attributes, results

SAVED = Path(__file__).parent / "saved"


@cache
def members(name):
    with zipfile.ZipFile(SAVED / f"{name}.graphlace") as archive:
        return {member: archive.read(member) for member in archive.namelist()}


def rewritten(name, path, changes):
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in (members(name) | changes).items():
            archive.writestr(member, content)
    return path


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_loaded_value_gives_the_same_bits(name, tmp_path):
    value = EXAMPLES[name]()
    gl.save(value, tmp_path / "file")
    loaded = gl.load(tmp_path / "file")
    assert type(loaded) is type(value)
    assert_array_equal(results(loaded), results(value))
    if hasattr(value, "get_params"):
        assert vars(loaded).keys() >= vars(value).keys() - {"precision_"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_version_1_files_open(name):
    with np.load(SAVED / "results.npz") as expected:
        found = results(gl.load(SAVED / f"{name}.graphlace"))
        assert_allclose(found, expected[name], rtol=1e-4, atol=1e-5)


def test_the_stored_files_hold_every_kind_of_record():
    manifests = b"".join(members(name)["graphlace.json"] for name in EXAMPLES).decode()
    assert [name for name in RECORDS if f'{{"{name}": ' not in manifests] == []


def test_ids_and_the_guard_on_their_order_survive():
    graph = gl.load(SAVED / "graph.graphlace")
    assert graph.nodes.tolist() == IDS
    with pytest.raises(ValueError, match="was inferred"):
        filters.gcn().apply(graph, np.ones(6))


def test_a_loaded_model_goes_on_streaming():
    model = gl.load(SAVED / "hill.graphlace").partial_fit([("x", "new")], new_attributes("x"))
    assert model.nodes_[-2:].tolist() == ["new", "x"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    gl.save(RING, tmp_path / "file")
    for value, error in (
        (gl.HILL(), NotFittedError),
        (np.eye(2), TypeError),
        (gl.Graph.from_edges([(object(), 1)]), TypeError),
        (filters.from_response(np.cos, "laplacian"), TypeError),
    ):
        with pytest.raises(error):
            gl.save(value, tmp_path / "file")

    def full(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "save", full)
    with pytest.raises(OSError, match="No space"):
        gl.save(gl.Graph([[1]]), tmp_path / "file")
    assert gl.load(tmp_path / "file").n_nodes == 24
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_cut_foreign_newer_and_pickled_files(tmp_path):
    whole, path = (SAVED / "graph.graphlace").read_bytes(), tmp_path / "file"
    for content in (b"", whole[:-30], b"source,target\n", (SAVED / "results.npz").read_bytes()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a graphlace file, or was cut short"):
            gl.load(path)
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        gl.load(rewritten("graph", path, {"graphlace.json": json.dumps({"version": 2})}))
    np.save(pickled := io.BytesIO(), np.array([{}], object))
    with pytest.raises(ValueError, match=r"damaged.*allow_pickle"):
        gl.load(rewritten("graph", path, {"0.npy": pickled.getvalue()}))


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_wild_index_or_shape_reaches_the_core(name, tmp_path):
    """Each array in turn is cut or gets a wild value. All must end in a result or an exception."""
    for member, content in members(name).items():
        if not member.endswith(".npy"):
            continue
        array = np.load(io.BytesIO(content))
        changed = [array[:-1]]
        if array.dtype == np.int32 and array.size:
            changed += [np.where(array == array.max(), wild, array) for wild in (2**31 - 1, -9)]
        for other in changed:
            np.save(stored := io.BytesIO(), other)
            path = rewritten(name, tmp_path / "file", {member: stored.getvalue()})
            if other.shape == array.shape and array.size:
                with pytest.raises(ValueError, match="is damaged"):
                    gl.load(path)
            else:
                with contextlib.suppress(ValueError, IndexError):
                    results(gl.load(path))
