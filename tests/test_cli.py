import io
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

import graphlace as gl
from graphlace._cli import main


def test_demo_shows_that_both_inputs_help(run_python):
    done = run_python("-m", "graphlace", "demo", "--nodes", "2000")
    accuracy = dict(re.findall(r"^([a-z ]+?) +[\d.]+ +([\d.]+)$", done.stdout, re.MULTILINE))
    alone = max(float(accuracy["attributes alone"]), float(accuracy["links alone"]))
    assert float(accuracy["links and attributes"]) > alone + 0.05


def test_failure_is_one_line(capsys):
    with pytest.raises(SystemExit) as stop:
        main(["demo", "--nodes", "2"])
    assert stop.value.code == 1
    assert capsys.readouterr().err == "graphlace: n_nodes must be at least 6, not 2.\n"


@pytest.fixture
def files(tmp_path, monkeypatch, network):
    monkeypatch.chdir(tmp_path)
    names = np.array([f"=n{k}" for k in range(600)])
    pd.DataFrame(names[network.graph.edges], columns=["From", "To"]).to_csv("e.csv", index=False)
    people = pd.DataFrame(network.attributes.toarray()[:, :40], names).add_prefix("w")
    people.assign(group=network.labels).to_csv("a.csv", sep=";", decimal=",")
    wine = load_wine(as_frame=True)
    wine.data.assign(kind=wine.target_names[wine.target]).to_csv("wine.csv", index=False)
    return tmp_path


def test_embed_is_the_library_call(files):
    main(
        [
            "embed",
            "e.csv",
            "--attributes",
            "a.csv",
            "--color",
            "group",
            "-d",
            "8",
            "-o",
            "h.parquet",
            "--plot",
            "h.png",
            "--seed",
            "3",
        ]
    )
    attributes = gl.read_attributes("a.csv", drop="group")
    model = gl.HILL(8, random_state=3).fit(gl.read_edges("e.csv"), attributes=attributes)
    found = gl.read_table("h.parquet")
    assert found.index.tolist() == model.nodes_.tolist()
    assert_array_equal(found, model.embedding_)
    assert imread("h.png").std() > 0


def test_reduce_prints_csv_and_says_what_it_left_out(files, capsys):
    assert main(["reduce", "wine.csv", "--standardize", "--threads", "1", "--plot", "y.svg"]) == 0
    out, err = capsys.readouterr()
    found, X = pd.read_csv(io.StringIO(out), index_col="id"), scale(load_wine().data)
    assert gl.metrics.trustworthiness(X, found) > 0.95
    assert err == "graphlace: The text in ['kind'] is left out of the fit.\n"


@pytest.mark.parametrize("choice", ["--alpha 0.3", "--criterion ebic"])
def test_glasso_names_the_columns(files, choice):
    main(f"glasso wine.csv --drop kind {choice} -o g.csv --plot g.pdf".split())
    edges = pd.read_csv("g.csv").set_index(["source", "target"])["weight"]
    assert edges.idxmax() == ("total_phenols", "flavanoids")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("embed missing.csv", "missing.csv is not a file"),
        ("embed e.csv -o e.csv", "is an input"),
        ("embed e.csv -o no/h.csv", "folder does not exist"),
        ("embed e.csv -o h.xlsx", "must end in one of"),
        ("embed e.csv --plot h.doc", "must end in .png"),
        ("embed unclear.csv", "line 1: .* Choose with --header or --no-header"),
        ("embed e.csv --attributes unclear.csv", "--attributes-header or --no-attributes-header"),
        ("embed e.csv --attributes wine.csv", "line"),
        ("reduce e.csv --header", "no column of numbers"),
        ("reduce wine.csv --color x", "'x' is not one of"),
        ("reduce wine.csv --threads 0", "at least 1"),
        ("glasso", "required: TABLE"),
    ],
)
def test_each_failure_is_one_line_and_writes_nothing(files, capsys, command, message):
    (files / "unclear.csv").write_text("who,whom\nada,bo\nbo,cy\n")
    before = {path: path.read_bytes() for path in files.iterdir()}
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    assert stop.value.code != 0
    assert re.fullmatch(f"graphlace.*{message}.*\n", capsys.readouterr().err)
    assert {path: path.read_bytes() for path in files.iterdir()} == before


def test_progress_shows_only_on_a_terminal(files, capsys, monkeypatch):
    main(["embed", "e.csv", "-o", "h.npy"])
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    main(["embed", "e.csv", "-o", "h.npy"])
    assert "HILL: 100%" in capsys.readouterr().err


def test_help_loads_nothing_heavy(run_python):
    done = run_python("-X", "importtime", "-m", "graphlace", "embed", "--help")
    assert "--attributes" in done.stdout
    assert "numpy" not in done.stderr
