"""Python's values in the syntax of a case file."""

import math
import numbers
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import InputError


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + re.sub(r"[\0-\x1f]", lambda found: f"\\x{ord(found[0]):02X}", escaped) + '"'


def value_text(value: Any, key: str) -> str:
    """`key` is only for messages."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return repr(float(value))
    if isinstance(value, str | os.PathLike):
        return _quoted(os.fsdecode(value))
    if isinstance(value, Mapping):
        return "{ " + case_text(value, key + ".") + "}"
    if isinstance(value, list | tuple):
        entries = (value_text(entry, f"{key}.{index}") for index, entry in enumerate(value))
        return "(" + ", ".join(entries) + ")"
    raise InputError(f"{key} is {value!r}, but a case holds numbers, text, flags, lists and dicts")


def case_text(case: Mapping[str, Any], parent: str = "") -> str:
    """A key whose value is None is left out."""
    for key in case:
        if not isinstance(key, str) or not re.fullmatch(r"[A-Za-z][\w-]*", key):
            raise InputError(
                f"{key!r} is no key of a case. Nest dicts, as in {{'time': {{'steps': 10}}}}; "
                "keys with dots are for `set`"
            )
    return "".join(
        f"{key} = {value_text(value, parent + key)}; "
        for key, value in case.items()
        if value is not None
    )
