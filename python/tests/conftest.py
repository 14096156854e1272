import os
import subprocess
import sys

import pytest

import bitsweep


@pytest.fixture
def gpu():
    if not bitsweep.devices()["adapters"]:
        missing = pytest.fail if "BITSWEEP_TEST_ALL" in os.environ else pytest.skip
        missing("there is no GPU adapter")


@pytest.fixture(params=["cpu", "gpu"])
def backend(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def run_python():
    """Runs a script in a new process; a variable given as None is unset there."""

    def run(script, **changes):
        env = {name: value for name, value in (os.environ | changes).items() if value is not None}
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done

    return run
