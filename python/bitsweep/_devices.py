"""Lists the available GPU adapters and the CPU."""

from typing import Literal, TypedDict

from . import _native


class Adapter(TypedDict):
    """A GPU, or a software stand-in for one."""

    name: str
    type: Literal["discrete", "integrated", "virtual", "software", "other"]
    software: bool
    api: str
    driver: str


class Cpu(TypedDict):
    """The CPU's instruction set, and how many threads compute."""

    simd: str
    threads: int


class Devices(TypedDict):
    """What `devices` returns."""

    adapters: list[Adapter]
    cpu: Cpu


def devices() -> Devices:
    """List the GPU adapters, and the CPU's SIMD level and threads.

    The keys are those of `bitsweep devices --json`.

    >>> devices()["cpu"]["threads"] >= 1
    True
    """
    adapters, simd, threads = _native.devices()
    return {"adapters": adapters, "cpu": {"simd": simd, "threads": threads}}
