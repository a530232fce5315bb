"""A damaged file gives a result or a ValueError. A checksummed one never gives a wrong result."""

import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import graphlace as gl
from tests.saved_examples import results

SAVED = Path(__file__).parent.parent / "saved"
TEXT = b'# note\nsource,target,weight\nada,bo,1.5\n"bo, jr",007,2\n7,ada,3\n'
MATRIX = sp.csr_array(np.eye(5, k=1) + np.eye(5, k=-1))


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


FILES = {
    "a.csv": TEXT,
    "a.txt": b"1 2 0.5\n2 3 1\n3 10 2\n",
    "a.csv.gz": gzip.compress(TEXT, mtime=0),
    "a.parquet": pd.DataFrame(
        {"source": [1, 2], "target": [2, 3], "weight": [1.5, 2]}
    ).to_parquet(),
    "a.mtx": written(lambda file: scipy.io.mmwrite(file, MATRIX)),
    "a.npy": written(lambda file: np.save(file, MATRIX.toarray())),
    "a.npz": written(lambda file: sp.save_npz(file, MATRIX)),
    "a.mat": b" " * 116 + written(lambda file: scipy.io.savemat(file, {"Network": MATRIX}))[116:],
}


@st.composite
def damaged(draw, content):
    content = bytearray(content)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(content)))
        new = draw(
            st.sampled_from([b"", b'"', b"\n", b",", b";", b"#", b" ", b"9" * 12])
            | st.binary(max_size=2)
        )
        content[at : at + draw(st.sampled_from([len(new), len(new), 0, 5, 10**6]))] = new
    return bytes(content)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "reader", [gl.read_edges, gl.read_attributes, gl.read_table, gl.read_ratings]
)
@settings(max_examples=12)
@given(data=st.data())
def test_readers(folder, name, reader, data):
    (folder / name).write_bytes(data.draw(damaged(FILES[name])))
    try:
        found = reader(folder / name)
    except (ValueError, MemoryError) as error:
        assert name in str(error) or isinstance(error, MemoryError)
        return
    if reader is gl.read_edges:
        assert gl.Graph(found.adjacency).n_edges == found.n_edges


@pytest.mark.parametrize(
    "name", ["graph", "algebra", "hill_paper", "reducer", "lasso", "recommender"]
)
@given(data=st.data())
def test_load(folder, name, data):
    whole = SAVED / f"{name}.graphlace"
    (folder / "saved").write_bytes(data.draw(damaged(whole.read_bytes())))
    try:
        found = gl.load(folder / "saved")
    except ValueError as error:
        assert "damaged" in str(error) or "cut short" in str(error)
    else:
        assert_array_equal(results(found), results(gl.load(whole)))
