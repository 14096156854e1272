"""Warnings attributed to the first stack frame outside this package."""

import inspect
import warnings


def warn(note: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(note, UserWarning, stacklevel=level)
