"""Arrays of any library, to and from NumPy."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Maker = Callable[[NDArray[Any]], Any]


def _library(array: object) -> str:
    """The package of its class, or of the base class that is not the user's."""
    packages = [kind.__module__.partition(".")[0] for kind in type(array).__mro__]
    return next((name for name in packages if name in ("numpy", "torch", "cupy")), "")


def to_host(array: Any) -> NDArray[Any]:
    """It may share the array's memory."""
    if isinstance(array, np.ndarray):
        return np.asarray(array)
    if _library(array) == "torch":
        return np.asarray(array.detach().resolve_conj().resolve_neg().cpu())
    if _library(array) == "cupy":
        return np.asarray(array.get())
    if hasattr(array, "__dlpack__") and not hasattr(array, "__array__"):
        return np.from_dlpack(array)
    return np.asarray(array)


def _as_numpy(values: NDArray[Any]) -> Any:
    return values if values.ndim else values[()]


def maker_of(array: Any) -> Maker:
    """What puts values into the array's library, on its device. It does not keep the array."""
    library = _library(array)
    if library == "cupy":
        card = array.device

        def on_the_card(values: NDArray[Any]) -> Any:
            with card:
                return sys.modules["cupy"].asarray(values)

        return on_the_card
    if library == "numpy" or not (library or hasattr(array, "__array_namespace__")):
        return np.asarray if isinstance(array, np.ndarray) else _as_numpy
    namespace = sys.modules[library] if library else array.__array_namespace__()
    device = array.device
    return lambda values: namespace.asarray(values, device=device)


def form_of(array: Any) -> tuple[tuple[int, ...], str]:
    """Its shape and the name of its type, without a copy from a card."""
    if not (hasattr(array, "shape") and hasattr(array, "dtype")):
        array = to_host(array)
    kind = array.dtype
    return tuple(array.shape), kind.name if isinstance(kind, np.dtype) else str(kind).split(".")[-1]
