"""Every example in the docstrings, the README, the docs and examples/ runs."""

import doctest
import importlib
import os
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import graphlace as gl

ROOT = Path(__file__).parent.parent
MODULES = [m.name for m in pkgutil.walk_packages(gl.__path__, "graphlace.")]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_docstrings():
    modules = [importlib.import_module(n) for n in MODULES if not re.search("__main__|_core", n)]
    results = [doctest.testmod(module) for module in modules]
    assert sum(r.attempted for r in results) > 0
    assert sum(r.failed for r in results) == 0


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_pages(page):
    """Blocks marked sh install or build. All those marked python or bash run, in order."""
    names, path = {"__name__": "__main__"}, f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for kind, code in re.findall(r"```(python|bash)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if kind == "python":
            exec(code, names)
        else:
            subprocess.run(["bash", "-ec", code], env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_scripts(script, capsys):
    runpy.run_path(script, run_name="__main__")
    assert capsys.readouterr().out
