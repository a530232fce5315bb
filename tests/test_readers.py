import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import graphlace as gl
from bench import data

CLEAN = "source,target,weight\nada,bo,1.5\nbo,007,2\n007,7,1250.25\nNA,José,3\n"
EDGES = {("ada", "bo", 1.5), ("bo", "007", 2), ("007", "7", 1250.25), ("NA", "José", 3)}
BODY = CLEAN.split("\n", 1)[1]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def file(tmp_path):
    def write(text, name="input.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def listed(graph):
    return {(*graph.nodes[e].tolist(), w) for e, w in zip(graph.edges, graph.weights, strict=True)}


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1).rstrip(),
    "decimal commas": SEMICOLONS,
    "decimal commas and no header": SEMICOLONS.split("\n", 1)[1],
    "thousands": SEMICOLONS.replace("1250", "1.250"),
    "thousands commas": CLEAN.replace("1250.25", '"1,250.25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": BODY.replace(",", " "),
    "aligned": " " + CLEAN.replace(",", "  \t ").replace("\n", " \n  "),
    "SNAP": "# A graph, of 5\n# FromNodeId\tToNodeId\tWeight\n" + BODY.replace(",", "\t") + "#end",
    "header in a comment": "# weight source target\n1.5 ada bo\n2 bo 007\n1250.25 007 7\n3 NA José",
    "header after a #": "#" + CLEAN,
    "KONECT": "% sym weighted\n% 4 5 5\n" + BODY.replace(",", " "),
    "title": "Friends, 2026\n\n" + CLEAN,
    "title and no header": "Friends\n" + BODY,
    "padded title": "Friends;;\n;;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\nbo", "\n\n,,\n  \nbo") + ",,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "sep line": "sep=;\n" + SEMICOLONS,
    "unknown names": "who,whom,calls\n" + BODY,
    "order and case": "WEIGHT,Note,To,From\n1.5,x,bo,ada\n2,,007,bo\n1250.25,,7,007\n3,,José,NA",
    "pandas's index": ",a,b,c\n" + "".join(f"{k},{r}\n" for k, r in enumerate(BODY.split())),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "total": CLEAN + "Total,,1256.75\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it(file, text):
    assert listed(gl.read_edges(file(text), directed=True)) == EDGES


@pytest.mark.parametrize(
    ("text", "message", "options", "nodes"),
    [
        ("who,whom\nada,bo\nbo,cy\n", "line 1.*header=True", {"header": True}, "ada bo cy"),
        ("di,ed\nada,bo\nbo,cy\n", "line 1.*header=False", {"header": False}, "di ed ada bo cy"),
        ("from,to\nto,be\n", "line 1.*'to' is an id", {"header": False}, "from to be"),
        ("a,b\n1,2\n2,3\n3,4\na,1\n", "line 1.*'a' is an id", {"header": False}, "a b 1 2 3 4"),
        ("1,2\n\n2.0,3\n", "line 3.*ids='integer'", {"ids": "integer"}, "1 2 3"),
        ("a,b\n#b,c\nb,a\n", "line 2.*comment=''", {"comment": ""}, "a b #b c"),
        ("1 2\n2 3 # new\n3 4\n", "line 2.*comment='#'", {"comment": "#"}, "1 2 3 4"),
        ("1,2\n2,3 # new\n", "line 2.*comment='#'", {"comment": "#"}, "1 2 3"),
        ('a,b,"1,250"\nb,c,2\n', "line 1.*decimal=", {"decimal": "."}, "a b c"),
        ("a;b;1.250\nb;c;2\n", "line 1.*decimal=", {"decimal": "."}, "a b c"),
        ("1 2 0,5\n2 3 1,5\n", "sep=' '", {"sep": " "}, "1 2 3"),
        ("a pp b\nb pp c\n", "line 1.*columns=", {"columns": (0, 2)}, "a b c"),
        ("a,b,1\nb,c,2\n\na,b,3\n", "line 4.*duplicates=", {"duplicates": "sum"}, "a b c"),
        ("a,b,1\nb,c,n/a\nc,a,2\n", "line 2.*missing", {"columns": (0, 1)}, "a b c"),
        ("a,b,1\nb,c,1_0\nc,a,2\n", "line 2.*not a finite", {"columns": (0, 1)}, "a b c"),
        ("3\n1 2\n2 3\n", "line 1.*too few|line 1.*empty", {"skip": 1}, "1 2 3"),
        ("é,b\nb,c\n".encode("cp1252"), "encoding=", {"encoding": "cp1252"}, "é b c"),
        ("a\tb\nb\tc\n".encode("utf-16"), "encoding=", {"encoding": "utf-16"}, "a b c"),
    ],
)
def test_what_is_ambiguous_names_the_line_and_the_option(file, text, message, options, nodes):
    with pytest.raises(ValueError, match=message):
        gl.read_edges(file(text))
    assert " ".join(map(str, gl.read_edges(file(text), **options).nodes)) == nodes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("source,target\n", "no data"),
        ("a,b\nb,c\nc\nc,d\n", "line 3.*empty"),
        ("a,b\nb,c\nc,d,e\nc,d\n", "line 3.*3 cells"),
        ('a,b\nb,"c\nc,d\n', "line 2.*quotes"),
        ("source,target\na,b\nsource,target\nb,c\n", "line [13]"),
        ("target,weight\na,1\n", "too few cells"),
        ("from,to\n-,-\n1,2\n2,3\n", "line 2.*like a unit"),
        ("1;2\n2;1.200\n", "line 2.*name or a number"),
        ("1,2\n2,1.23457E+11\n", "line 2.*name or a number"),
        ("a,b,1\nb,c,inf\n", "line 2.*not a finite"),
    ],
)
def test_broken_files(file, text, message):
    with pytest.raises(ValueError, match=message):
        gl.read_edges(file(text))


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("30 -1\n1000000000000 30\n", [-1, 30, 10**12]),
        ("u v\n 3  2\n10  2\n", [2, 3, 10]),
        ("1.000e+00 1.200e+01\n", [1, 12]),
        ("7 007\n7 +7\n", ["7", "007", "+7"]),
        ("99999999999999999999,1\n1,2\n", ["99999999999999999999", "1", "2"]),
        ("C#,#tag\n#tag,it's\n", ["C#", "#tag", "it's"]),
        ("protein1 protein2\nTP53 MDM2\n", ["TP53", "MDM2"]),
        ("P1,P2\nP3,P4\n", ["P1", "P2", "P3", "P4"]),
        ("Smith, J\tLee, K\nLee, K\tWu, X\n", ["Smith, J", "Lee, K", "Wu, X"]),
        ('"New York" "a""b"\n"a""b" "x\ny"\n', ["New York", 'a"b', "x\ny"]),
    ],
)
def test_ids_stay_as_typed(file, text, nodes):
    assert gl.read_edges(file(text)).nodes.tolist() == nodes


def test_a_fault_far_down_a_large_file(file):
    lines = [f"{k}\t{k + 1}\t0.5" for k in range(300_000)]
    assert gl.read_edges(file("\n".join([*lines, "# note", "007\t1\t2"]))).nodes[-1] == "007"
    with pytest.raises(ValueError, match=r"line 300002: 'x' in column 2"):
        gl.read_edges(file("\n".join([*lines, "# note", "5\t1\tx"])))


def test_a_path_is_one_local_file(file, tmp_path):
    file("1,2\n", "a1.csv")
    assert gl.read_edges(file(gzip.compress(b"3,4\n"), "a[1]*.CSV.GZ")).nodes.tolist() == [3, 4]
    for path in (tmp_path / "a?.csv", tmp_path, "file:///a1.csv"):
        with pytest.raises(FileNotFoundError, match="one local file"):
            gl.read_edges(path)


def test_parquet(tmp_path):
    frame = pd.DataFrame(sorted(EDGES), columns=["from", "to", "w"])
    frame[["w", "to", "from"]].to_parquet(tmp_path / "e*.parquet")
    assert listed(gl.read_edges(tmp_path / "e*.parquet", directed=True)) == EDGES
    table = pd.DataFrame({"x": [0.1, 2], "kind": ["a", "b"]}, pd.Index(["007", "NA"], name="id"))
    table.to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(gl.read_table(tmp_path / "t.parquet"), table)


def test_files_of_matrices(tmp_path, network):
    A, X = network.graph.adjacency, network.attributes
    scipy.io.mmwrite(tmp_path / "a.mtx", A)
    sp.save_npz(tmp_path / "a.npz", sp.triu(A))
    np.save(tmp_path / "a.npy", network.graph.edges)
    scipy.io.savemat(
        tmp_path / "both.mat", {"Network": A, "Attributes": X, "Label": network.labels}
    )
    parts = ("data", "indices", "indptr", "shape")
    named = {f"{n}_{p}": getattr(m, p) for n, m in (("adj", A), ("attr", X)) for p in parts}
    np.savez(tmp_path / "both.npz", **named, names=np.array({}, object))
    for name in ("a.mtx", "a.npz", "a.npy", "both.mat", "both.npz"):
        assert (gl.read_edges(tmp_path / name).adjacency != A).nnz == 0
    for name in ("both.mat", "both.npz"):
        assert (gl.read_attributes(tmp_path / name) != X).nnz == 0
    np.savez(tmp_path / "two.npz", p=np.eye(3), q=np.eye(4))
    with pytest.raises(ValueError, match="variable="):
        gl.read_edges(tmp_path / "two.npz")
    assert gl.read_edges(tmp_path / "two.npz", variable="q").n_nodes == 4


TABLE = "id,age,town,height\n007,36,Oslo,1.75\nNA,41,NA,1.5\n7,19,Lima,2\n"


@pytest.mark.parametrize("reader", [gl.read_table, gl.read_attributes])
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "People\n\n" + TABLE.replace(",", ";").replace(".", ","),
        "Exported:,today\nBy:,me\n" + TABLE + "Total,96,,5.25\n",
        "age,town,height,ID\n36,Oslo,1.75,007\n41,NA,1.5,NA\n19,Lima,2,7\n",
        TABLE.replace("id", "").replace("\n", ",\n"),
    ],
)
def test_tables(file, reader, text):
    found = reader(file(text))
    assert found.index.tolist() == ["007", "NA", "7"]
    assert found.to_dict("list") == {
        "age": [36, 41, 19],
        "town": ["Oslo", "NA", "Lima"],
        "height": [1.75, 1.5, 2],
    }


def test_gaps_and_unclear_tables(file):
    gap = file("a,b\n1,2\n3,\n5,4\n")
    with pytest.raises(ValueError, match=r"line 3.*missing='mean'"):
        gl.read_table(gap)
    assert gl.read_table(gap, missing="mean")["b"].tolist() == [2, 3, 4]
    for text, message in {
        "country,2019,2020\nPeru,1.5,2\nOman,3,1\n": "line 1.*header=",
        "0,1,2\n0.5,1,2\n": "line 1.*header=",
        "id,x\na,1\nb,2\na,3\n": "line 4.*repeated",
        "x,price\n1,$5\n2,$6\n": r"line 2.*\$5",
        "x,x\n1,2\n": "several columns",
    }.items():
        with pytest.raises(ValueError, match=message):
            gl.read_table(file(text))


def test_a_wide_table_without_a_header(tmp_path):
    X = np.random.default_rng(0).normal(size=(5, 300))
    np.savetxt(tmp_path / "x.txt", X)
    assert_array_equal(gl.read_table(tmp_path / "x.txt"), X)


@pytest.mark.parametrize("header", ["", "node,word,count\n"])
def test_long_attributes(file, header):
    graph = gl.Graph.from_edges([("bo", "ada"), ("bo", "cy")])
    long = gl.read_attributes(file(header + "ada,tea,2\nada,jam,1\ndi,tea,5\nbo,jam,3\n"))
    wide = pd.DataFrame([[2, 1], [5, 0], [0, 3]], ["ada", "di", "bo"], ["tea", "jam"])
    models = [gl.HILL(2, random_state=0).fit(graph, attributes=x) for x in (long, wide)]
    assert models[0].nodes_.tolist() == ["bo", "ada", "cy", "di"]
    np.testing.assert_allclose(models[0].embedding_, models[1].embedding_, atol=1e-5)
    new = gl.SparseFrame(sp.csr_array([[9, 4]]), ["ed"], ["unseen", "jam"])
    same = pd.DataFrame({"tea": [0], "jam": [4]}, ["ed"])
    assert_array_equal(*(models[0].transform([("ed", "bo")], x) for x in (new, same)))


@pytest.mark.parametrize(
    "text",
    [
        "1\t20\t4.5\t88125\n2\t10\t3\t89171\n",
        "1::20::4.5::88125\n2::10::3::89171\n",
        "userId,movieId,rating,timestamp\n1,20,4.5,9\n2,10,3.0,9\n",
        "Stars;Item;User\n4,5;20;1\n3;10;2\n",
    ],
)
def test_ratings(file, text):
    pairs, ratings = gl.read_ratings(file(text))
    assert (pairs.tolist(), ratings.tolist()) == ([[1, 20], [2, 10]], [4.5, 3])


def test_the_published_files():
    for name in ("ml-100k/u.data", "ml-latest-small/ratings.csv", "jester5k/ratings.tsv"):
        for found, expected in zip(
            gl.read_ratings(data.path(f"ratings/{name}")), data.ratings(name), strict=True
        ):
            assert_array_equal(found, expected)
    for name, file in {"BlogCatalog": "BlogCatalog.mat", "Cora": "cora.npz"}.items():
        path, expected = data.path(f"networks/{file}"), data.network(name)
        assert (gl.read_edges(path).adjacency != expected.adjacency).nnz == 0
        assert (gl.read_attributes(path) != expected.attributes).nnz == 0
    assert_array_equal(
        gl.read_table(data.path("points/letter.csv")).iloc[:, :16], data.points("letter")
    )
    assert gl.read_edges(data.path("samples/cyto_full_target.csv")).n_nodes == 11
    assert gl.read_table(data.path("samples/stock_prices.csv")).shape == (1258, 452)
