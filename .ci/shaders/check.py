"""Passes every compute pipeline to compilers other than naga.

FOLDER holds pipelines.json, a list of {"label", "shader", "constants"}, and for each entry
SHADER.wgsl, LABEL.metal and LABEL.hlsl. With no language named, all three are checked.
"""

import argparse
import json
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import hlsl
import metal
import wgsl
from common import Fault, Pipeline, SetupError

MAX_MESSAGE_LINES = 30


@dataclass(frozen=True)
class Compiler:
    name: str
    # The source file of an entry in pipelines.json.
    file_name: str
    # Returns an error message for each pipeline, or None where it compiles.
    compile_all: Callable[[Sequence[Pipeline]], list[str | None]]
    faults: Sequence[Fault]


COMPILERS = {
    "metal": Compiler("clang", "{label}.metal", metal.compile_all, metal.FAULTS),
    "hlsl": Compiler("DXC", "{label}.hlsl", hlsl.compile_all, hlsl.FAULTS),
    "wgsl": Compiler("Tint", "{shader}.wgsl", wgsl.compile_all, wgsl.FAULTS),
}


def read_pipelines(folder: Path, file_name: str) -> list[Pipeline]:
    index = folder / "pipelines.json"
    pipelines = []
    for entry in json.loads(index.read_text(encoding="utf-8")):
        path = folder / file_name.format_map(entry)
        source = path.read_text(encoding="utf-8")
        pipelines.append(Pipeline(entry["label"], source, entry["constants"]))
    if not pipelines:
        raise SetupError(f"{index} lists no pipelines")
    return pipelines


def report(heading: str, message: str) -> None:
    lines = message.splitlines()[:MAX_MESSAGE_LINES]
    print(heading, textwrap.indent("\n".join(lines), "    "), sep="\n")


def check(compiler: Compiler, folder: Path) -> bool:
    """Returns whether the compiler accepts every pipeline and rejects every planted fault."""
    start = time.monotonic()
    pipelines = read_pipelines(folder, compiler.file_name)
    # The faults share the pipelines' batch, so that they test the same code path.
    errors = compiler.compile_all(pipelines + [fault.pipeline for fault in compiler.faults])

    accepted = 0
    for pipeline, error in zip(pipelines, errors[: len(pipelines)], strict=True):
        if error is None:
            accepted += 1
        else:
            report(f"FAILED {pipeline.label}", error)

    caught = 0
    for fault, error in zip(compiler.faults, errors[len(pipelines) :], strict=True):
        if error is not None and fault.message in error:
            caught += 1
        else:
            heading = f"MISSED planted fault {fault.pipeline.label!r}: expected {fault.message!r}"
            report(heading, error or "It was accepted.")

    print(
        f"{compiler.name} accepted {accepted} of {len(pipelines)} pipelines and caught {caught}"
        f" of {len(compiler.faults)} planted faults in {time.monotonic() - start:.0f} s"
    )
    return accepted == len(pipelines) and caught == len(compiler.faults)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("languages", nargs="*", metavar="LANGUAGE", help=", ".join(COMPILERS))
    arguments = parser.parse_args()
    # Python 3.11's `choices` would refuse an empty list.
    for language in arguments.languages:
        if language not in COMPILERS:
            parser.error(f"unknown language {language}; choose from {', '.join(COMPILERS)}")

    passed = True
    for language in arguments.languages or COMPILERS:
        print(f"== {language}", flush=True)
        try:
            passed &= check(COMPILERS[language], arguments.folder)
        except (SetupError, OSError, subprocess.SubprocessError) as error:
            print(f"could not check {language}: {error}")
            passed = False
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
