import os
import subprocess
import sys

import pytest
from hypothesis import settings

import graphlace as gl
from bench.data import MissingData

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingData as reason:
        pytest.skip(str(reason))


@pytest.fixture(scope="session")
def network():
    return gl.datasets.make_attributed_network(
        600, n_classes=4, link_signal=0.55, n_attributes=400, attribute_signal=0.25, random_state=0
    )


@pytest.fixture
def run_python():
    """Runs a program in a new interpreter and returns the finished process."""

    def run(*arguments, timeout=120, **environment):
        return subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    return run
