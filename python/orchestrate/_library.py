"""The package's own copy of liborchestrate. A call into it releases the GIL."""

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from . import _structs
from ._errors import DeviceError, InputError

PREFIX = Path(__file__).parent / "native"
library = ctypes.CDLL(str(PREFIX / "lib/liborchestrate.so.0"))

_any, _text, _result = c_void_p, c_char_p, POINTER(_structs.Result)
# What each returns, and then its parameters. A variadic one has those of "%s" and a string.
_SIGNATURES: dict[str, list[Any]] = {
    "version": [_text],
    "report_json report_text report_error report_continuation multiplier_error": [_text, _any],
    "report_free multiplier_close": [None, _any],
    "load_array": [c_int, _text, _text, POINTER(c_int64), _any, POINTER(_text)],
    "fail": [c_int, _any, c_int, _text, _text],
    "warn": [None, _any, _text, _text],
    "doubt": [None, _any, _text, _any, _text, _text],
    "read_text": [c_int, _any, _text, POINTER(_text), _any],
    "add_group": [POINTER(_structs.Group), _any, _text, c_int],
    "add_field": [POINTER(_structs.Field), _any, _text, c_int],
    "add_total": [_any, _any, _text, c_int],
    "add_number": [_result, _any, c_double, _text, _text],
    "add_integer": [_result, _any, c_int64, _text, _text],
    "add_flag": [_result, _any, c_bool, _text, _text],
    "add_text": [_result, _any, _text, _text, _text],
    "multiplier_open": [c_int, _text, c_int, POINTER(_any)],
    "multiply": [c_int, _any, POINTER(_structs.Product)],
}
for _names, (_returns, *_parameters) in _SIGNATURES.items():
    for _name in _names.split():
        _function = getattr(library, f"orch_{_name}")
        _function.restype, _function.argtypes = _returns, _parameters


def encoded(text: "str | os.PathLike[str]") -> bytes:
    """For C, which would take a NUL for the end."""
    result = os.fsencode(text)
    if b"\0" in result:
        raise InputError(f"{text!r} holds a NUL character")
    return result


def version() -> str:
    return os.fsdecode(library.orch_version())


def raise_for(status: int, message: str) -> None:
    """A failed check and an unstable run are results, and do not raise."""
    if status == _structs.BAD_INPUT:
        raise InputError(message)
    if status == _structs.SYSTEM_FAILED:
        raise DeviceError(message)
