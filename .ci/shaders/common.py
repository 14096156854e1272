"""Types and settings shared by the checks."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
# Seconds after which a compiler is assumed to have hung.
TIMEOUT = 600


class SetupError(Exception):
    """A check could not run, which says nothing about the shaders."""


@dataclass(frozen=True)
class Pipeline:
    """A compute shader in one language, with one choice of override constants."""

    label: str
    source: str
    # Only WGSL needs these; naga has already applied them to its output.
    constants: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Fault:
    """A broken pipeline that the compiler must reject, to show that the check can fail."""

    pipeline: Pipeline
    # Text that the error must contain, so that a failure for another reason does not count.
    message: str
