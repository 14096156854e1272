"""Threads, signals, the environment, and what the package ships."""

import doctest
import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import numpy as np
import oracle
import pytest
from oracle import assert_same, random_board

import bitsweep


def test_many_threads_share_one_board(backend):
    board = random_board(300, 2000)
    radii = [1, 2, 3, 4]
    expected = {radius: oracle.count(board, radius) for radius in radii}
    with ThreadPoolExecutor(8) as pool:
        grids = pool.map(lambda r: bitsweep.count(board, radius=r, backend=backend), radii * 6)
        for radius, grid in zip(radii * 6, grids, strict=True):
            assert_same(grid, expected[radius])


def test_another_thread_runs_and_ctrl_c_stops_the_job(tmp_path):
    """The job would take days, and the timer needs the GIL to send its signal."""
    endless = np.broadcast_to(np.ones(2**16, bool), (2**40, 2**16))
    earlier = tmp_path / "counts.png"
    earlier.write_text("earlier")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    for job in [lambda: bitsweep.squares(endless), lambda: bitsweep.heatmap(endless, earlier)]:
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            job()
    signal.signal(signal.SIGINT, before)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    assert bitsweep.squares(np.ones((3, 3))) == 4


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_its_own_threads():
    board = np.ones((2000, 2000), bool)
    assert bitsweep.squares(board) == 1999**2
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(bitsweep.squares, [board]).get(60) == 1999**2


@pytest.mark.skipif(sys.platform != "linux", reason="concerns Mesa")
@pytest.mark.parametrize(
    ("call", "folder"),
    [
        ("devices()", None),
        ("count([[1]], backend='gpu')", ""),
        # A job for which `auto` looks for a GPU. The alarm ends it.
        ("heatmap(numpy.broadcast_to(True, (2**30, 2**13)), radius=999, shape='disc')", None),
    ],
)
@pytest.mark.usefixtures("gpu")
def test_looking_for_adapters_is_silent_and_leaves_no_trace(run_python, call, folder):
    script = f"""
import contextlib, os, signal, bitsweep, numpy
signal.signal(signal.SIGALRM, signal.default_int_handler)
with contextlib.suppress(KeyboardInterrupt):
    signal.alarm(1)
    bitsweep.{call}
    signal.alarm(0)
os.system("echo ${{XDG_RUNTIME_DIR-unset}}")
"""
    done = run_python(script, XDG_RUNTIME_DIR=folder, PYTHONWARNINGS="ignore")
    assert (done.stdout, done.stderr) == ("unset\n" if folder is None else "\n", "")


def test_without_an_adapter_only_the_gpu_fails(run_python):
    script = """
import bitsweep, pytest, sys
assert bitsweep.devices()["adapters"] == []
assert bitsweep.squares([[1, 1], [1, 1]]) == 1
assert "dask" not in sys.modules
with pytest.raises(RuntimeError, match='no GPU adapter was found.* use backend="cpu"'):
    bitsweep.count([[1]], backend="gpu")
"""
    run_python(script, WGPU_BACKEND="gl")


@pytest.mark.usefixtures("gpu")
def test_devices_describes_each_adapter():
    for adapter in bitsweep.devices()["adapters"]:
        assert adapter.keys() == bitsweep._devices.Adapter.__annotations__.keys()
        assert adapter["software"] == (adapter["type"] == "software")


@pytest.mark.parametrize("module", [bitsweep._functions, bitsweep._devices])
def test_the_docstrings_examples_are_true(module):
    failed, tried = doctest.testmod(module)
    assert (failed, tried > 0) == (0, True)


def test_the_version_is_the_wheels():
    assert bitsweep.__version__ == metadata.version("bitsweep")
