"""A `Model` as the library's table of functions, for one call of a command."""

import ctypes
import itertools
import json
import math
import os
import re
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _structs
from ._configuration import Configuration
from ._errors import InputError
from ._instance import Instance
from ._layout import REALS, Array
from ._library import encoded, library
from ._model import Model, defines
from ._results import NOWHERE, add_results, flattened

TIER_NAMES = {number: name for name, number in _structs.TIERS.items()}
FUNCTIONS = (
    "configure release describe create destroy initialise advance export_state import_state "
    "observe perturb facts"
)
# The table's functions that each optional method brings.
OPTIONAL = {
    "invariants": "summarise invariants",
    "fields": "export_fields",
    "doubts": "doubts",
    "coarsen": "coarsen",
    "reflect": "reflect reflect_state",
}
ROUNDINGS_A_STEP = 4  # by which an invariant may move


class Binding:
    """Each method without a leading underscore but `finish` is the table's function of that name,
    mostly without its `error`. C holds configurations and instances by number."""

    def __init__(self, model: Model) -> None:
        self.name = re.sub(r"\W", "", type(model).__name__).lower()
        self.failure: BaseException | None = None
        self.final: dict[str, Array] | None = None
        self._numbers = itertools.count(2)
        self._configurations = {1: Configuration(model)}
        self._instances: dict[int, Instance] = {}
        self._holds: dict[int, int] = {}
        self._reported: dict[int, Instance] = {}  # each configuration's first lane
        self._texts: dict[str, bytes] = {}
        self._invariants: list[bytes] = []
        self._lock = threading.Lock()
        self._cpus = os.sched_getaffinity(0)

        self.table = _structs.Model(ctypes.sizeof(_structs.Model), b"python")
        self.table.keys = (ctypes.c_char_p * 2)(b"arrays", None)
        names = [FUNCTIONS, *(OPTIONAL[name] for name in OPTIONAL if defines(model, name))]
        for name in " ".join(names).split():
            prototype = dict(_structs.Model._fields_)[name]
            setattr(self.table, name, prototype(self._shielded(name, prototype._restype_)))

    def _shielded(self, name: str, returns: Any) -> Callable[..., Any]:
        """After one exception every call fails, so that no half-stepped state is saved."""
        method, has_error = getattr(self, name), returns is ctypes.c_int
        count = method.__code__.co_argcount - 1

        def function(*arguments: Any) -> Any:
            with self._lock:
                try:
                    if not self.failure or name == "destroy":
                        return method(*arguments[:count]) or 0
                except BaseException as failure:
                    self.failure = self.failure or failure
            if not has_error:
                return 0
            message = f"the model raised {type(self.failure).__name__}: {self.failure}"
            text = message.encode(errors="replace")
            return library.orch_fail(arguments[-1], _structs.SYSTEM_FAILED, b"%s", text)

        return function

    def _kept(self, text: str) -> bytes:
        """For a string that C only points to."""
        return self._texts.setdefault(text, encoded(text))

    def _add(self, configuration: Configuration) -> int:
        number = next(self._numbers)
        self._configurations[number] = configuration
        return number

    def _own(self, instance: Any) -> Instance:
        return self._instances[instance[0].content]

    def finish(self) -> None:
        """Frees the model's arrays now, and not when the table's cycle is collected."""
        try:
            if 1 in self._reported and not self.failure:
                self.final = {k: v.copy() for k, v in self._reported[1].on_host().items()}
        except Exception as failure:
            self.failure = failure
        self._reported.clear()
        self._configurations.clear()

    def configure(self, settings: int, warnings: int, config: Any, error: int) -> int:
        """The arrays and settings go into the case, so that a checkpoint is tied to them. Those of
        an earlier case, in a folder that is resumed, give that case its own fingerprint."""
        config[0] = 1
        identity = ctypes.c_char_p(self._configurations[1].identity)
        return int(library.orch_read_text(settings, b"arrays", identity, error))

    def release(self, config: int) -> None:
        pass

    def describe(self, config: int, description: Any) -> None:
        self._configurations[config].describe(description)

    def facts(self, config: int, results: int) -> None:
        configuration = self._configurations[config]
        add_results(results, configuration.facts)
        arrays = encoded(json.dumps(configuration.layout.forms()))
        library.orch_add_text(results, arrays, b"%s", b"arrays")[0].show = NOWHERE

    def create(self, instance: Any) -> None:
        # A pool that the model starts would inherit this thread's share of the cores.
        os.sched_setaffinity(0, self._cpus)
        own, configuration = instance[0], self._configurations[instance[0].config]
        warnings = own.warnings
        made = Instance(
            configuration.stand_in if own.trial else configuration.model,
            TIER_NAMES[own.tier],
            own.device_name.decode(),
            configuration.layout,
            configuration.assigned,
            lambda text: library.orch_warn(warnings, b"%s", encoded(text)),
        )
        own.content, own.bits_vary = next(self._numbers), True
        self._instances[own.content] = made
        # Python would otherwise make the thread's state anew for each call, and lose its locals.
        self._holds[own.content] = ctypes.pythonapi.PyGILState_Ensure()
        if own.lane == 0 and not own.trial:
            self._reported[own.config] = made

    def destroy(self, instance: Any) -> None:
        """On the thread that made it."""
        del self._instances[instance[0].content]
        ctypes.pythonapi.PyGILState_Release(self._holds.pop(instance[0].content))

    def initialise(self, instance: Any) -> None:
        self._own(instance).restart()

    def advance(self, instance: Any, steps: int) -> None:
        self._own(instance).advance(instance[0].step, steps)
        instance[0].computes_wider = self._own(instance).computes_wider

    def export_state(self, instance: Any, region: Any, values: int) -> None:
        self._own(instance).export_state(region[0], values)

    def import_state(self, instance: Any, region: Any, values: int) -> None:
        self._own(instance).import_state(region[0], values)

    def export_fields(self, instance: Any, region: Any, values: int) -> None:
        layout = self._configurations[instance[0].config].fields
        assert layout
        self._own(instance).export_fields(layout, region[0], values)

    def observe(self, instance: Any, results: int) -> None:
        own = self._own(instance)
        add_results(results, flattened(own.observe(), "observe", doubles=own.tier == "f64"))

    def perturb(self, instance: Any, seed: int) -> None:
        key = [seed, instance[0].lane, instance[0].step]
        self._own(instance).perturb(np.random.default_rng(key))

    def summarise(self, instance: Any, region: Any, summary: Any) -> None:
        own, figures = self._own(instance), summary[0]
        for index, planes in enumerate(own.spread()):
            figures.largest[index] = float(np.abs(planes).max())
            figures.unstable |= not math.isfinite(figures.largest[index])
            if not figures.unstable:
                figures.totals[index] = float(planes.sum(dtype=np.float64)) / len(planes)
        if figures.unstable:
            return
        conserved = flattened(own.call("invariants", own.state), "invariants")
        if len(conserved) > _structs.MAX_GROUPS // 2:
            raise InputError(f"invariants gave {len(conserved)} numbers, and the limit is 16")
        self._invariants = [self._kept(name) for name, _ in conserved]
        for index, (_, result) in enumerate(conserved):
            figures.balances[2 * index : 2 * index + 2] = result.value, result.scale

    def invariants(
        self, config: int, before: Any, after: Any, steps: int, tier: int, worst: Any
    ) -> float:
        rounding = ROUNDINGS_A_STEP * (steps + 8) * float(np.finfo(REALS[TIER_NAMES[tier]]).eps)
        largest = 0.0
        for index, name in enumerate(self._invariants):
            was, scale = before[0].balances[2 * index : 2 * index + 2]
            now = after[0].balances[2 * index]
            imbalance = abs(now - was) / (rounding * max(abs(was), abs(now), scale) or math.inf)
            if imbalance > largest:
                largest, worst[0] = imbalance, name
        return largest

    def doubts(self, config: int, evidence: int, warnings: int) -> None:
        own = self._reported[config]
        doubts = own.call("doubts", own.state) or {}
        if not hasattr(doubts, "items"):
            raise InputError(f"doubts must return a dict of messages by kind, not {doubts!r:.60}")
        for kind, message in doubts.items():
            library.orch_doubt(warnings, self._kept(kind), None, b"%s", encoded(message))

    def coarsen(
        self, config: int, settings: int, duration: float, ratio: Any, warnings: int, coarse: Any
    ) -> None:
        made = self._configurations[config].stand_in.coarsen(ratio[0], duration)
        if not isinstance(made, tuple) or len(made) != 2:
            raise InputError("coarsen must return the coarser model, and the ratio of its spacing")
        configuration = Configuration(made[0])
        steps = duration / configuration.dt
        if abs(steps - round(steps)) > 1e-6:
            raise InputError(
                f"coarsen gave a dt of {configuration.dt:g}, which does not divide the run's "
                f"duration of {duration:g}"
            )
        coarse[0], ratio[0] = self._add(configuration), made[1]

    def reflect(self, config: int, axis: int, image: Any) -> None:
        original = self._configurations[config]
        mirrored = Configuration(original.stand_in.reflect(axis))
        original.require_mirror(mirrored)
        image[0] = self._add(mirrored)

    def reflect_state(
        self, config: int, axis: int, tier: int, state: int, region: Any, values: int
    ) -> None:
        self._configurations[config].reflect_state(axis, TIER_NAMES[tier], state, region[0], values)
