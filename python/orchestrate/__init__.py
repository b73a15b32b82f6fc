"""Runs a simulation on one device while another checks it, and says how many digits are real.

`run` takes a case file, a case as a dict, or a `Model` of your own.
"""

from ._commands import (
    audit,
    bench_gemm,
    bench_link,
    bench_solver,
    bench_throttle,
    devices,
    plan,
    routes,
    run,
    selftest,
)
from ._errors import DeviceError, Error, InputError, RunWarning
from ._library import version as _version
from ._model import Model, Result, State
from ._products import Measured, linear, matmul
from ._report import Report, load
from ._watching import Progress

__version__ = _version()
__all__ = [
    "DeviceError",
    "Error",
    "InputError",
    "Measured",
    "Model",
    "Progress",
    "Report",
    "Result",
    "RunWarning",
    "State",
    "audit",
    "bench_gemm",
    "bench_link",
    "bench_solver",
    "bench_throttle",
    "devices",
    "linear",
    "load",
    "matmul",
    "plan",
    "routes",
    "run",
    "selftest",
]
