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


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.usefixtures("gpu")
def test_in_a_forked_child_the_gpu_says_to_use_spawn(run_python):
    script = """
import functools, multiprocessing, bitsweep, pytest
on_gpu = functools.partial(bitsweep.squares, board=[[1, 1], [1, 1]], backend="gpu")
assert on_gpu() == 1
with multiprocessing.get_context("fork").Pool(1) as pool:
    with pytest.raises(RuntimeError, match="start child processes with spawn"):
        pool.apply_async(on_gpu).get(30)
    assert pool.apply_async(on_gpu, kwds={"backend": "auto"}).get(30) == 1
with multiprocessing.get_context("spawn").Pool(1) as pool:
    assert pool.apply_async(on_gpu).get(60) == 1
"""
    run_python(script)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize("edge", ["zero", "nearest"])
def test_a_job_that_memory_cannot_hold_leaves_the_interpreter_alive(run_python, tmp_path, edge):
    """The limit keeps the outcome the same on a machine of any size."""
    script = f"""
import resource, bitsweep
resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
try:
    points, path = [(0, 0), (2 * 10**8, 0)], {str(tmp_path / "map.png")!r}
    bitsweep.heatmap(points=points, path=path, radius=1000, edge={edge!r}, backend="cpu")
    print("drawn")
except MemoryError as error:
    print(error)
assert bitsweep.squares(board=[[1, 1], [1, 1]]) == 1
"""
    outcome = run_python(script).stdout
    files = [path.name for path in tmp_path.iterdir()]
    if edge == "zero":
        # One row needs no halo of empty rows.
        assert (outcome, files) == ("drawn\n", ["map.png"])
    else:
        assert ("would need" in outcome, files) == (True, []), outcome


@pytest.mark.skipif(sys.platform != "linux", reason="concerns Mesa")
@pytest.mark.parametrize(
    ("call", "folder"),
    [
        ("devices()", None),
        ("count([[1]], backend='gpu')", ""),
        # A job for which `auto` looks for a GPU, on another thread. The alarm ends it.
        ("squares(numpy.broadcast_to(numpy.ones(2**13, bool), (2**40, 2**13)))", None),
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
assert bitsweep.squares(board=[[1, 1], [1, 1]]) == 1
assert not {"dask", "xarray"} & sys.modules.keys()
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
