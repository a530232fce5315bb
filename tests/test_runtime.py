import re
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

import graphlace as gl
from graphlace import _core
from graphlace._runtime import using_threads

ROOT = Path(__file__).parent.parent
ABOVE_THE_CORE = (
    "hardening",
    "nn/test_classifier.py",
    "nn/test_sage.py",
    "test_cli.py",
    "test_distributed.py",
    "test_docs.py",
    "test_plot.py",
    "test_readers.py",
    "test_writers.py",
)
SHOW = "import graphlace as gl; gl.show_config()"


def test_import_loads_nothing_heavy(run_python):
    done = run_python("-c", "import sys, graphlace; print({'numpy', 'scipy'} & set(sys.modules))")
    assert done.stdout.strip() == "set()"


def test_every_public_name_loads():
    assert all(getattr(gl, name) is not None for name in dir(gl))
    with pytest.raises(AttributeError):
        _ = gl.missing


def test_the_best_build_is_the_default(run_python):
    cpuinfo = Path("/proc/cpuinfo")
    if not cpuinfo.exists():
        pytest.skip("needs /proc/cpuinfo to know the processor")
    best = "avx2" if {"avx2", "fma"} <= set(cpuinfo.read_text().split()) else "baseline"
    shown = run_python("-c", SHOW, GRAPHLACE_SIMD="", OMP_NUM_THREADS="3").stdout
    assert re.search(f"build: +{best}\nthreads: +3\n", shown)


def test_a_build_can_be_forced(run_python):
    assert re.search("build: +baseline", run_python("-c", SHOW, GRAPHLACE_SIMD="baseline").stdout)
    assert "GRAPHLACE_SIMD is 'avx9'" in run_python("-c", SHOW, GRAPHLACE_SIMD="avx9").stderr


def test_the_suite_passes_on_the_baseline_build(run_python):
    if _core.build == "baseline":
        pytest.skip("this run is the baseline build's")
    done = run_python(
        *("-m", "pytest", "-qx", "-p", "no:cacheprovider", str(ROOT / "tests")),
        *(f"--ignore={ROOT / 'tests' / name}" for name in ABOVE_THE_CORE),
        timeout=900,
        GRAPHLACE_SIMD="baseline",
        GRAPHLACE_DATA="",
    )
    assert done.returncode == 0, done.stdout


def test_thread_limits():
    with threadpool_limits(3, "openmp"):
        for n_jobs, expected in {None: 3, 1: 1, 2: 2, -1: 3, -2: 2, -9: 1}.items():
            with using_threads(n_jobs):
                assert _core.thread_limit() == expected
            assert _core.thread_limit() == 3
    with pytest.raises(ValueError, match="n_jobs"), using_threads(0):
        pass


def test_ctrl_c_stops_a_native_call_before_it_finishes(run_python):
    program = """
import signal, numpy as np
from graphlace import _core
left, right = np.ones((40_000, 1000), np.float32), np.ones((1000, 5000), np.float32)
out = np.zeros((40_000, 5000), np.float32)
_core.set_thread_limit(2)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.05)
try:
    _core.multiply(left, right, out)
except KeyboardInterrupt:
    print(out[0, 0], out[-1, 0])
"""
    assert run_python("-c", program).stdout.strip() == "1000.0 0.0"
