"""A function for each command of the program, with the same options."""

import ctypes
import json
import math
import numbers
import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from . import _structs
from ._binding import Binding
from ._cases import case_text, value_text
from ._errors import InputError, RunWarning
from ._library import PREFIX, encoded, library, raise_for
from ._model import Model
from ._report import Report, load
from ._watching import Progress, Watch

if TYPE_CHECKING:
    from typing_extensions import Unpack

File = str | os.PathLike[str]
Case = File | Mapping[str, Any] | Model


class Options(TypedDict, total=False):
    """As on the command line. None is the same as leaving one out."""

    policy: File | None
    devices: str | Sequence[str] | None
    tiers: str | Sequence[str] | None
    threads: int | None
    set: Mapping[str, Any] | Sequence[str] | None  # {"time.end": 2.0}, or ["time.end=2.0"]
    steps: int | None  # short for time.steps
    model: File | None
    out: File | None
    resume: bool
    force: bool
    max_time: str | float | None  # "H:MM:SS", or seconds
    grid_study: bool
    vary: str | None
    members: int | None
    seed: int | None
    inject: str | None
    machine: File | None
    recalibrate: bool
    strict: bool
    quiet: bool
    progress: Callable[[Progress], object] | None  # returning False stops with a checkpoint


_FOR_ALL = "devices threads recalibrate quiet"
_FOR_A_RUN = (
    "policy tiers set steps model out resume force max_time grid_study vary members seed inject "
    "progress"
)
_FURTHER_OPTIONS = {
    "run": _FOR_A_RUN,
    "plan": _FOR_A_RUN + " machine",
    "devices": "machine",
    "routes": "policy set machine",
    "bench_solver": "policy tiers set steps",
    "bench_link": "set",
    "selftest": "strict",
}
_RANGES = {"threads": (1, 4096), "members": (2, 256), "seed": (0, 2**63 - 1)}
_FLAGS = ("resume", "force", "grid_study", "recalibrate", "strict")


def _seconds(limit: Any) -> float:
    if isinstance(limit, str) and re.fullmatch(r"\d+:[0-5]?\d:[0-5]?\d", limit):
        limit = sum(int(part) * 60 ** (2 - place) for place, part in enumerate(limit.split(":")))
    if isinstance(limit, numbers.Real) and 0 < float(limit) < math.inf:
        return float(limit)
    raise InputError(f'max_time takes seconds or "H:MM:SS", not {limit!r}')


def _overrides(given: Mapping[str, Any]) -> list[bytes]:
    settings = given.get("set", [])
    if isinstance(settings, Mapping):
        settings = [f"{key}={value_text(value, key)}" for key, value in settings.items()]
    settings = [settings] if isinstance(settings, str) else list(settings)
    if "steps" in given:
        settings.append(f"time.steps={value_text(given['steps'], 'steps')}")
    return [encoded(setting) for setting in settings]


def _fill(options: Any, name: str, value: Any) -> None:
    if name in _RANGES:
        least, most = _RANGES[name]
        if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
            raise InputError(f"{name} takes a whole number from {least} to {most}, not {value!r}")
        setattr(options, name, int(value))
    elif name in _FLAGS:
        if value not in (True, False):
            raise InputError(f"{name} takes True or False, not {value!r}")
        setattr(options, name, bool(value))
    elif name == "max_time":
        options.max_seconds = _seconds(value)
    elif name not in ("set", "steps", "quiet", "progress"):
        value = ",".join(value) if isinstance(value, list | tuple) else value
        if not isinstance(value, str | os.PathLike) or value == "":
            raise InputError(f"{name} takes a name or a path, not {value!r}")
        setattr(options, "model_file" if name == "model" else name, encoded(value))


def _options(command: str, given: Mapping[str, Any]) -> Any:
    known = f"{_FURTHER_OPTIONS.get(command, '')} {_FOR_ALL}".split()
    options = _structs.Options(ctypes.sizeof(_structs.Options))
    for name, value in given.items():
        if name not in known:
            raise InputError(f"{command} has no option {name!r}; it takes {', '.join(known)}")
        _fill(options, name, value)
    overrides = _overrides(given)
    options.overrides = (ctypes.c_char_p * len(overrides))(*overrides)
    options.override_count = len(overrides)
    options.seed_given = "seed" in given
    options.probe_program = encoded(PREFIX / "libexec/orchestrate-probe")
    return options


def _name_case(case: Any, binding: Binding | None, options: Any) -> bytes:
    """A case that has no file is read as if from one in the working folder."""
    if binding:
        options.model = ctypes.addressof(binding.table)
        options.case_text = b"solver = python;"
        return encoded(binding.name + ".cfg")
    if isinstance(case, Mapping):
        options.case_text = encoded(case_text(case))
        return b"case.cfg"
    if isinstance(case, str | os.PathLike):
        return encoded(case)
    raise InputError(f"a case is a file's name, a dict, or an instance of a Model, not {case!r}")


def _warn_of_another_class(folder: Path, name: str) -> None:
    """It may be the same model, mended."""
    with suppress(InputError):
        earlier = load(folder)["case"]
        if earlier != name:
            message = f"{folder} holds a run of the class {earlier}, which {name} is to continue"
            warnings.warn(message, RunWarning, stacklevel=4)


def _perform(command: str, given: Mapping[str, Any], *case: Case) -> Report:
    given = {name: value for name, value in given.items() if value is not None}
    options = _options(command, given)
    binding = Binding(case[0]) if case and isinstance(case[0], Model) else None
    paths = [_name_case(each, binding, options) for each in case]
    if binding and given.get("resume") and "out" in given and not given.get("quiet"):
        _warn_of_another_class(Path(given["out"]), binding.name)
    watch = Watch(given.get("progress"), given.get("quiet", False))
    options.on_progress, options.on_warning = watch.on_progress, watch.on_warning
    home, answer = Path.cwd(), []

    def call() -> None:
        report = ctypes.c_void_p()
        function = getattr(library, f"orch_{command}")
        answer.append(function(ctypes.byref(options), *paths, ctypes.byref(report)))
        for part in ("json", "text", "error", "continuation"):
            answer.append(os.fsdecode(getattr(library, f"orch_report_{part}")(report) or b""))
        library.orch_report_free(report)
        if binding:  # which this keeps alive, if the caller does not wait
            binding.finish()

    watch.wait_for(call)
    status, document, text, message, continuation = answer
    content = json.loads(document or "{}")
    if watch.interruption:
        if content.get("status") == "interrupted" and not watch.quiet:
            watch.tell(f"To go on, repeat the call with resume=True, out={content['folder']!r}")
        raise watch.interruption
    if binding and binding.failure:
        raise binding.failure
    if options.case_text:
        message = re.sub(re.escape(os.fsdecode(paths[0])) + r"(:\d+)?: ", "", message)
    if binding:
        message = message.replace('the model "python"', f"the model {type(case[0]).__name__}")
    if continuation:
        message += ". The run is saved: go on with resume=True and other devices, in a new process"
    raise_for(status, message)
    folder = home / content["folder"] if command == "run" and "folder" in content else None
    return Report(content, text or message, status, folder, binding.final if binding else None)


def run(case: Case, **options: "Unpack[Options]") -> Report:
    """Runs a case file, a case as nested dicts, or a `Model`.

    The options are policy, devices, tiers, threads, set, steps, model, out, resume, force,
    max_time, grid_study, vary, members, seed, inject, recalibrate, quiet and progress.

    A failed check and an unstable run return their report. Bad input raises `InputError`, and a
    failed device or disk `DeviceError`. Ctrl-C writes a checkpoint and raises KeyboardInterrupt.
    """
    return _perform("run", options, case)


def plan(case: Case, **options: "Unpack[Options]") -> Report:
    """What `run` would do, and why."""
    return _perform("plan", options, case)


def devices(**options: "Unpack[Options]") -> Report:
    """The measured machine."""
    return _perform("devices", options)


def routes(**options: "Unpack[Options]") -> Report:
    """The tier for each of a policy's workloads, on each device."""
    return _perform("routes", options)


def bench_solver(case: File | Mapping[str, Any], **options: "Unpack[Options]") -> Report:
    """Times a flow's bare steps, beside the memory's bandwidth."""
    return _perform("bench_solver", options, case)


def bench_throttle(**options: "Unpack[Options]") -> Report:
    """Times each tier's arithmetic on each device."""
    return _perform("bench_throttle", options)


def bench_link(**options: "Unpack[Options]") -> Report:
    """Times the transfers between devices."""
    return _perform("bench_link", options)


def bench_gemm(**options: "Unpack[Options]") -> Report:
    """Times matrix products at each precision."""
    return _perform("bench_gemm", options)


def audit(**options: "Unpack[Options]") -> Report:
    """What TF32 does to each kind of matrix product."""
    return _perform("audit", options)


def selftest(**options: "Unpack[Options]") -> Report:
    """Checks every device, link and library."""
    return _perform("selftest", options)
