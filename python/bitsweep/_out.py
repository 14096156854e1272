"""The keyword `out=`: the caller's array for a result."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def fill(
    out: object, board: object, compute: Callable[[NDArray[Any]], NDArray[Any]]
) -> NDArray[Any]:
    """Has `compute` write its result to `out`, through a copy if that cannot be done in place.

    Returns `out`, or a masked array of its memory if the result is masked.
    """
    if not isinstance(out, np.ndarray) or isinstance(out, np.ma.MaskedArray):
        raise TypeError(f"out: must be a NumPy array without a mask, not {type(out).__name__}")
    if not out.flags.writeable:
        raise ValueError("out: is read-only")
    memories = [board, board.mask] if isinstance(board, np.ma.MaskedArray) else [board]
    overlaps = any(
        isinstance(own, np.ndarray) and np.may_share_memory(out, own) for own in memories
    )
    if out.flags.carray and not overlaps:
        result = compute(out)
    else:
        result = compute(np.empty(out.shape, out.dtype))
        out[...] = np.asarray(result)
    if isinstance(result, np.ma.MaskedArray):
        return np.ma.MaskedArray(out, result.mask, fill_value=result.fill_value)
    return out


def as_bytes(out: NDArray[Any] | None) -> NDArray[np.uint8] | None:
    """Returns the array for a filter's booleans as the bytes that the compiled module writes."""
    if out is not None and out.dtype != np.bool_:
        raise TypeError(f"out: must hold bool, not {out.dtype}")
    return None if out is None else out.view(np.uint8)


def copy(values: NDArray[Any], out: NDArray[Any] | None) -> NDArray[Any]:
    """For a result that is not computed in place."""
    if out is None:
        return values
    if out.dtype != values.dtype:
        raise TypeError(f"out: must hold {values.dtype}, not {out.dtype}")
    if out.shape != values.shape:
        raise ValueError(f"out: has the shape {out.shape}, but the result has {values.shape}")
    out[...] = values
    return out
