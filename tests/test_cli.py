import re

import pytest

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
