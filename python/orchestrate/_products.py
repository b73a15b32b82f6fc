"""Matrix products at a chosen precision, which can measure their own error."""

import ctypes
import functools
import math
import os
import threading
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._arrays import to_host
from ._errors import InputError
from ._library import encoded, library, raise_for

Array = NDArray[Any]
PRECISIONS = ("fp64", "df64", "fp32", "tf32", "fp16", "bf16")


class Measured(NamedTuple):
    values: Array
    error: float  # max |values - finer| / max |finer|, in the worst product of a batch
    emulated: bool  # the device lacks the format, so the factors were shortened in software


class _Multiplier:
    def __init__(self, device: str, threads: int) -> None:
        self.lock, self.handle = threading.Lock(), ctypes.c_void_p()
        status = library.orch_multiplier_open(encoded(device), threads, self.handle)
        try:
            self._check(status)
        except Exception:
            library.orch_multiplier_close(self.handle)
            raise

    def _check(self, status: int) -> None:
        raise_for(status, os.fsdecode(library.orch_multiplier_error(self.handle)))

    def multiply(self, product: Any) -> None:
        with self.lock:
            self._check(library.orch_multiply(self.handle, product))


_multiplier = functools.cache(_Multiplier)
os.register_at_fork(after_in_child=_multiplier.cache_clear)


def _factor(array: Array, batch: tuple[int, ...]) -> tuple[Array, Any]:
    """The array, which must be kept, and its orch_matrix. A transposed view is not copied."""
    shared = math.prod(array.shape[:-2]) == 1
    array = array if shared else np.broadcast_to(array, batch + array.shape[-2:])
    transposed = not array.flags.c_contiguous and array.swapaxes(-1, -2).flags.c_contiguous
    array = np.require(array.swapaxes(-1, -2) if transposed else array, requirements=["C", "A"])
    stride = 0 if shared else math.prod(array.shape[-2:])
    return array, _structs.Matrix(array.ctypes.data, transposed, 0, stride)


def _batch_of(a: Array, b: Array, bias: Array | None) -> tuple[int, ...]:
    if bias is not None and bias.shape != b.shape[-1:]:
        raise InputError(f"the bias has the shape {bias.shape}, and needs {b.shape[-1:]}")
    try:
        if a.shape[-1] == b.shape[-2]:
            return np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        pass
    raise InputError(f"matrices of the shapes {a.shape} and {b.shape} cannot be multiplied")


def _product(
    given: list[Any], relu: bool, precision: str, device: str, threads: int, measure: bool
) -> Array | Measured:
    if str(precision).lower() not in PRECISIONS:
        raise InputError(
            f"there is no precision {precision!r}; choose from {', '.join(PRECISIONS)}"
        )
    number, arrays = PRECISIONS.index(precision.lower()), [to_host(each) for each in given]
    if any(array.dtype.kind not in "biuf" or array.ndim == 0 for array in arrays):
        raise InputError("a product takes arrays of real numbers")
    wide = number < PRECISIONS.index("fp32")
    doubles = wide or np.result_type(np.float32, *(each.dtype for each in arrays)) != np.float32
    a, b, *rest = (
        array.astype(np.float64 if doubles else np.float32, copy=False) for array in arrays
    )
    bias = np.require(rest[0], requirements=["C", "A"]) if rest else None
    vectors = (-2,) * (a.ndim == 1) + (-1,) * (b.ndim == 1)
    a, b = (a[None] if a.ndim == 1 else a), (b[:, None] if b.ndim == 1 else b)

    batch = _batch_of(a, b, bias)
    if a.shape[-1] == 0:  # a sum of no terms
        a, b = np.zeros((*a.shape[:-1], 1), a.dtype), np.zeros((1, b.shape[-1]), a.dtype)
    c = np.empty((*batch, a.shape[-2], b.shape[-1]), a.dtype)
    sizes = a.shape[-2], b.shape[-1], a.shape[-1], math.prod(batch)
    if max(sizes) >= 2**31:
        raise InputError("a product's sizes and its batch must each be under 2^31")
    product = _structs.Product(ctypes.sizeof(_structs.Product), number, doubles, *sizes)
    if c.size:
        (a, product.a), (b, product.b) = _factor(a, batch), _factor(b, batch)
        product.bias = None if bias is None else bias.ctypes.data
        product.relu, product.c, product.measure = relu, c.ctypes.data, measure
        _multiplier(device, threads).multiply(product)
    values = c.squeeze(vectors).astype(np.float64 if wide else np.float32, copy=False)
    return Measured(values, product.error, product.emulated) if measure else values


@overload
def matmul(
    a: Any,
    b: Any,
    precision: str = ...,
    *,
    device: str = ...,
    threads: int = ...,
    measure: Literal[False] = ...,
) -> Array: ...
@overload
def matmul(
    a: Any,
    b: Any,
    precision: str = ...,
    *,
    device: str = ...,
    threads: int = ...,
    measure: Literal[True],
) -> Measured: ...
def matmul(
    a: Any,
    b: Any,
    precision: str = "fp64",
    *,
    device: str = "cpu",
    threads: int = 0,
    measure: bool = False,
) -> Array | Measured:
    """`a @ b`, with NumPy's rules for batches and vectors. Pass `a.T` for a transpose.

    `precision` is "fp64" or "df64", which give float64, or "fp32", "tf32", "fp16" or "bf16", which
    give float32. With `measure`, the product is repeated in a finer one.
    """
    return _product([a, b], False, precision, device, threads, measure)


@overload
def linear(
    x: Any,
    weights: Any,
    bias: Any = ...,
    precision: str = ...,
    *,
    relu: bool = ...,
    device: str = ...,
    threads: int = ...,
    measure: Literal[False] = ...,
) -> Array: ...
@overload
def linear(
    x: Any,
    weights: Any,
    bias: Any = ...,
    precision: str = ...,
    *,
    relu: bool = ...,
    device: str = ...,
    threads: int = ...,
    measure: Literal[True],
) -> Measured: ...
def linear(
    x: Any,
    weights: Any,
    bias: Any = None,
    precision: str = "fp64",
    *,
    relu: bool = True,
    device: str = "cpu",
    threads: int = 0,
    measure: bool = False,
) -> Array | Measured:
    """`max(x @ weights + bias, 0)` in one call, otherwise as `matmul`."""
    given = [x, weights] if bias is None else [x, weights, bias]
    return _product(given, relu, precision, device, threads, measure)
