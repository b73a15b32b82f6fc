"""Hands a model's results to the library."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ._arrays import to_host
from ._errors import InputError
from ._library import encoded, library
from ._model import Result

MOST_RESULTS = 4096
MAIN, DETAIL, NOWHERE = range(3)


def _leaves(path: str, result: Result, doubles: bool) -> Iterator[tuple[str, Result]]:
    value = result.value
    if isinstance(value, Result):
        yield from _leaves(path, value, doubles)
    elif isinstance(value, Mapping):
        for key, entry in value.items():
            if not isinstance(key, str) or not key or "." in key or key.isdigit():
                raise InputError(f"{key!r} cannot name a result: give a word with no dot in it")
            yield from _leaves(
                f"{path}.{key}" if path else key, replace(result, value=entry), doubles
            )
    elif isinstance(value, list | tuple):
        for index, entry in enumerate(value):
            yield from _leaves(f"{path}.{index}", replace(result, value=entry), doubles)
    elif isinstance(value, complex):
        yield from _leaves(
            path, replace(result, value={"real": value.real, "imag": value.imag}), doubles
        )
    elif value is None or isinstance(value, float | int | str):
        yield path, result
    else:
        array = to_host(value)
        if array.dtype.kind not in "biufc" or array.size > MOST_RESULTS:
            raise InputError(
                f"the result {path!r} is {value!r:.60}, but a result is a number, a flag, a text, "
                f"or an array of at most {MOST_RESULTS} numbers"
            )
        if doubles and array.dtype.name in ("float16", "float32", "complex64"):
            raise InputError(
                f"in the tier f64, the result {path!r} is of {array.dtype}, whose rounding every "
                "lane would share. Compute it in the state's type"
            )
        plain = array.astype(np.float64) if array.dtype.kind == "f" else array
        yield from _leaves(path, replace(result, value=plain.tolist()), doubles)


def flattened(results: Any, source: str, doubles: bool = False) -> list[tuple[str, Result]]:
    """Each single value, with its path. With `doubles`, none may be of a narrower type."""
    if not isinstance(results, Mapping):
        raise InputError(f"{source} must return a dict of numbers by name, not {results!r:.60}")
    return list(_leaves("", Result(results), doubles))


def add_results(to: int, results: list[tuple[str, Result]]) -> None:
    for path, result in results:
        value, name = result.value, encoded(path)
        if isinstance(value, str):
            added = library.orch_add_text(to, encoded(value), b"%s", name)
        elif isinstance(value, bool):
            added = library.orch_add_flag(to, value, b"%s", name)
        elif isinstance(value, int) and abs(value) < 2**63:
            added = library.orch_add_integer(to, value, b"%s", name)
        else:
            added = library.orch_add_number(to, math.nan if value is None else value, b"%s", name)
        traits = added[0]
        traits.show = MAIN if result.main else DETAIL
        traits.scale = result.scale
        traits.odd_axes = sum(1 << axis for axis in range(3) if "xyz"[axis] in result.odd)
