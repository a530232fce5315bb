import csv

import numpy as np
import pytest
from gensim.models import KeyedVectors
from numpy.testing import assert_array_equal

import graphlace as gl

IDS = ["=1+1", "'=2", "+3", "-x", "@a", "007", "NA", "#tag", 'a"b', "a;=b,c", "'s", "José", "id"]
VECTORS = np.random.default_rng(0).normal(size=(len(IDS), 3)).astype("f4")


@pytest.mark.parametrize("name", ["h.csv", "h.TSV", "h.csv.gz", "h.parquet"])
@pytest.mark.parametrize("ids", [IDS, list(range(3, -10, -1))])
def test_the_readers_get_the_same_back(tmp_path, name, ids):
    gl.write_embedding(tmp_path / name, VECTORS, ids)
    found = gl.read_table(tmp_path / name)
    assert found.index.tolist() == ids
    assert_array_equal(found.to_numpy("f4"), VECTORS)

    graph = gl.Graph.from_edges(zip(ids, ids[::-1], strict=True), VECTORS[:, 0], directed=True)
    gl.write_edges(tmp_path / name, graph)
    again = gl.Graph(gl.read_edges(tmp_path / name, True, comment=""), nodes=graph.nodes)
    assert (again.adjacency != graph.adjacency).nnz == 0
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_spreadsheet_runs_no_id(tmp_path):
    gl.write_embedding(tmp_path / "h.csv", VECTORS, IDS)
    lines = (tmp_path / "h.csv").read_text("utf-8").splitlines()
    assert not any(row[0][0] in "=+-@" for row in csv.reader(lines))
    assert '"a;=b,c"' in lines[10]


def test_gensim_loads_word2vec_text(tmp_path):
    gl.write_embedding(tmp_path / "h.txt", VECTORS, IDS)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "h.txt")
    assert loaded.index_to_key == IDS
    assert_array_equal(loaded.vectors, VECTORS)
    with pytest.raises(ValueError, match="cannot hold the id 'a b'"):
        gl.write_embedding(tmp_path / "h.txt", [[1]], ["a b"])


def test_npy_has_its_ids_beside_it(tmp_path):
    gl.write_embedding(tmp_path / "h.npy", VECTORS[5:7], IDS[5:7])
    assert_array_equal(np.load(tmp_path / "h.npy"), VECTORS[5:7])
    assert (tmp_path / "h.ids.csv").read_text().split() == ['"id"', '"007"', '"NA"']


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (tmp_path / "h.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("h.csv")
    gl.write_embedding(tmp_path / "link.csv", [[1.5]])
    assert (tmp_path / "h.csv").read_text() == "id,x0\n0,1.5\n"
    assert (tmp_path / "h.csv").stat().st_mode & 0o777 == 0o600
