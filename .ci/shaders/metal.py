"""Checks the names and types in naga's Metal output, by parsing it as C++ with clang.

Apple's compiler does not run on Linux, so include/metal_stdlib stands in for its library.
"""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common import CORES, HERE, TIMEOUT, Fault, Pipeline

CLANG = [
    "clang++",
    "-std=c++14",  # Metal is based on C++14.
    "-nostdinc",
    f"-I{HERE / 'include'}",
    "-fdeclspec",  # The stub's swizzles are properties.
    "-cl-single-precision-constant",  # Metal has no double.
    "-Wno-everything",
    "-Werror=c++11-narrowing",
]

# naga overloads this helper on the address space, which the stub erases.
WORKGROUP_OVERLOAD = re.compile(r"(naga_atomic_compare_exchange_weak_explicit)(\(\s*threadgroup )")


def fault(label: str, statement: str, message: str) -> Fault:
    source = f"#include <metal_stdlib>\nkernel void main_(uint3 id) {{ {statement} }}\n"
    return Fault(Pipeline(label, source), message)


FAULTS = [
    fault("undeclared name", "if (local == 0u) {}", "undeclared identifier 'local'"),
    fault("wrong vector size", "uint4 four = id;", "no viable conversion"),
    fault("too few components", "uint4(id.xy, 1u);", "no matching constructor"),
    fault("swizzle out of range", "id.xw;", "no member named 'xw'"),
    fault("mixed signs", "metal::min(id.x, -1);", "call to 'min' is ambiguous"),
    fault("bitcast to another size", "as_type<uint>(id);", "no matching function"),
]


def compile_one(header: Path, pipeline: Pipeline) -> str | None:
    source = WORKGROUP_OVERLOAD.sub(r"\1_threadgroup\2", pipeline.source)
    result = subprocess.run(
        [*CLANG, "-include-pch", header, "-fsyntax-only", "-xc++", "-"],
        input=f'#line 1 "{pipeline.label}.metal"\n{source}',
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
    )
    if result.returncode != 0:
        return result.stderr or f"clang exited with status {result.returncode}"
    return None if "kernel void " in source else "The file has no kernel."


def compile_all(pipelines: Sequence[Pipeline]) -> list[str | None]:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CORES) as pool:
        # The stub takes longer to parse than a shader does.
        header = Path(scratch, "metal_stdlib.pch")
        stub = HERE / "include/metal_stdlib"
        subprocess.run([*CLANG, "-xc++-header", stub, "-o", header], check=True)
        return list(pool.map(partial(compile_one, header), pipelines))
