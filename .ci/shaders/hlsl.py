"""Compiles, optimizes and validates naga's HLSL with Microsoft's DXC, under Wine.

Neither Debian nor conda-forge has DXC, but one of Microsoft's wheels for Windows holds it.
"""

import io
import os
import subprocess
import tempfile
import venv
import zipfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import CORES, HERE, TIMEOUT, Fault, Pipeline, SetupError

WHEEL = "onnxruntime-webgpu==1.27.0"
WHEEL_SHA256 = "c2de23fb6bb775f86d2eef57e3cac6f885d16289a84e6232d2e78803f84f38c5"
CACHE = HERE.parents[1] / "target/dxc" / WHEEL_SHA256[:16]
LIBRARIES = ["dxcompiler.dll", "dxil.dll"]
# The functions that dxc.c imports from each library.
IMPORTS = {
    "kernel32": ["ExitProcess", "GetStdHandle", "ReadFile", "WriteFile"],
    "dxcompiler": ["DxcCreateInstance"],
}


def fault(label: str, statement: str, message: str) -> Fault:
    source = f"""
        RWByteAddressBuffer output : register(u0);
        groupshared uint large[16384];
        [numthreads(64, 1, 1)]
        void main(uint index : SV_GroupIndex) {{ {statement} }}
    """
    return Fault(Pipeline(label, source), message)


FAULTS = [
    fault("undeclared name", "output.Store(0, local);", "undeclared identifier 'local'"),
    # Only the validator, which runs last, finds this one.
    fault(
        "too much workgroup memory",
        "large[index] = index; output.Store(0, large[output.Load(0)]);",
        "Thread Group Shared Memory",
    ),
]


def download_dxc(scratch: Path) -> None:
    if all((CACHE / name).exists() for name in LIBRARIES):
        return
    # Debian's Python has pip only inside a virtual environment.
    venv.create(scratch / "venv", with_pip=True)
    requirements = scratch / "requirements.txt"
    requirements.write_text(f"{WHEEL} --hash=sha256:{WHEEL_SHA256}\n")
    pip = [str(scratch / "venv/bin/pip"), "--quiet", "--disable-pip-version-check"]
    options = ["--no-deps", "--platform=win_amd64", "--python-version=3.11", f"--dest={scratch}"]
    subprocess.run([*pip, "download", *options, f"--requirement={requirements}"], check=True)

    CACHE.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        for name in LIBRARIES:
            # An interrupted run must not leave half a file under the real name.
            partial = CACHE / f"{name}.partial"
            partial.write_bytes(wheel.read(f"onnxruntime/capi/{name}"))
            partial.replace(CACHE / name)


def build_driver(scratch: Path) -> Path:
    """Builds dxc.c, beside the libraries that it loads."""

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=scratch, check=True)

    for name in LIBRARIES:
        (scratch / name).symlink_to(CACHE / name)
    for library, functions in IMPORTS.items():
        definition = scratch / f"{library}.def"
        definition.write_text("\n".join([f"LIBRARY {library}.dll", "EXPORTS", *functions]))
        run("lld-link", "-machine:x64", f"-def:{definition}", f"-out:{library}.lib")
    target = ["--target=x86_64-pc-windows-msvc", "-ffreestanding"]
    run("clang", *target, "-Wall", "-Werror", "-c", HERE / "dxc.c", "-o", "dxc.obj")
    libraries = [f"{library}.lib" for library in IMPORTS]
    run("lld-link", "-entry:start", "-subsystem:console", "dxc.obj", *libraries)
    return scratch / "dxc.exe"


def compile_batch(
    driver: Path, environment: Mapping[str, str], pipelines: Sequence[Pipeline]
) -> list[str | None]:
    sources = [f'#line 1 "{each.label}.hlsl"\n{each.source}'.encode() for each in pipelines]
    result = subprocess.run(
        ["wine", driver],
        input=b"".join(len(source).to_bytes(4, "little") + source for source in sources),
        capture_output=True,
        env=environment,
        timeout=TIMEOUT,
    )
    replies = io.BytesIO(result.stdout)
    errors: list[str | None] = []
    for pipeline in pipelines:
        length = replies.read(4)
        if len(length) < 4:
            log = result.stderr.decode(errors="replace")
            raise SetupError(f"DXC exited with {result.returncode} at {pipeline.label}\n{log}")
        message = replies.read(int.from_bytes(length, "little"))
        errors.append(message.decode(errors="replace").rstrip("\0") if message else None)
    return errors


def compile_all(pipelines: Sequence[Pipeline]) -> list[str | None]:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(CORES) as pool:
        scratch = Path(folder)
        download_dxc(scratch)
        driver = build_driver(scratch)
        environment = os.environ | {
            "WINEPREFIX": str(scratch / "wine"),
            "TMPDIR": folder,
            "WINEDEBUG": "-all,err+module",
            # No offers to install .NET or a browser, no menu entries, no debugger after a crash.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        }
        try:
            # The first run creates the Wine prefix, so it must run alone.
            compile_batch(driver, environment, [])
            # Adjacent pipelines cost about the same, so round-robin balances the load.
            batches = [
                pool.submit(compile_batch, driver, environment, pipelines[core::CORES])
                for core in range(CORES)
            ]
            errors: list[str | None] = [None] * len(pipelines)
            for core, batch in enumerate(batches):
                errors[core::CORES] = batch.result()
            return errors
        finally:
            # This stops only the processes of our own prefix.
            subprocess.run(["wineserver", "--kill"], env=environment)
