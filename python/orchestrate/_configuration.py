"""A model with what the library must know of it before a run."""

import copy
import json
import math
import numbers
import types
from typing import Any

import numpy as np

from . import _structs
from ._arrays import to_host
from ._errors import InputError
from ._instance import Instance
from ._layout import Layout, cells_of
from ._library import encoded, library
from ._model import Model, defines
from ._results import flattened


def _stand_in(model: Model) -> Model:
    """For the trial's steps, which must not move any hidden state of the model that runs."""
    modules = {
        id(each): each for each in vars(model).values() if isinstance(each, types.ModuleType)
    }
    try:
        return copy.deepcopy(model, modules)
    except Exception:  # it holds a lock, a file or the like
        return copy.copy(model)


def _positive(model: Model, name: str) -> float:
    value = getattr(model, name)
    number = value if isinstance(value, numbers.Real) else to_host(value).tolist()
    if not isinstance(number, numbers.Real) or not float(number) > 0:
        raise InputError(f"a model's {name} must be a number above 0, not {value!r}")
    return float(number)


def _check(model: Model) -> None:
    for name in ("start", "advance", "observe"):
        if not isinstance(model, Model) or not defines(model, name):
            raise InputError(f"the model {type(model).__name__} lacks the method {name}")
    if isinstance(model.tiers, str) or not model.tiers or set(model.tiers) - set(_structs.TIERS):
        raise InputError(
            f'a model\'s tiers are ("f32", "f64") or one of them in a tuple, not {model.tiers!r}. '
            "The other tiers need kernels in C"
        )


class Configuration:
    def __init__(self, model: Model) -> None:
        _check(model)
        self.model, self.stand_in = model, _stand_in(model)
        self.assigned: set[str] = set()
        first = Instance(self.stand_in, max(model.tiers), "cpu", None, self.assigned, print)
        self.layout = first.layout
        self.dt = _positive(self.stand_in, "dt")
        self.relaxation_steps = _positive(self.stand_in, "relaxation_time") / self.dt
        self.scales = {name: float(scale) for name, scale in self.stand_in.scales.items()}
        self.workload = encoded(model.workload) if model.workload else None
        self.facts = flattened(first.call("facts"), "facts") if defines(model, "facts") else []
        self.fields: Layout | None = None
        if defines(model, "fields"):
            self.fields = Layout(first.call("fields", first.state), "fields", self.layout.grid)
        self.names = [encoded(name) for name in self.layout.group_names()]
        self.field_names = [encoded(n) for n in self.fields.group_names()] if self.fields else []

        known = [e.name for e in self.layout.entries + (self.fields.entries if self.fields else [])]
        for name in {*self.scales, *model.vectors} - set(known):
            raise InputError(
                f"the model's scales or vectors name {name!r}, which is not in {known}"
            )
        if not math.isfinite(self.dt) or self.layout.components > _structs.MAX_COMPONENTS:
            raise InputError("a model needs a finite dt, and at most 4096 values in a cell")
        settings = json.dumps(
            dict(self.stand_in.settings),
            sort_keys=True,
            default=lambda value: to_host(value).tolist(),
        )
        self.identity = encoded(f"{self.layout}; dt {self.dt!r}; {settings}")

    def describe(self, description: Any) -> None:
        own, layout = description[0], self.layout
        own.cells[:] = layout.box[::-1]
        own.dimensions = len(layout.grid)
        own.dt, own.relaxation_steps = self.dt, self.relaxation_steps
        own.tiers = sum(1 << _structs.TIERS[tier] for tier in set(self.model.tiers))
        own.drives_cards, own.workload = bool(self.model.uses_cards), self.workload
        for index, (name, entry) in enumerate(zip(self.names, layout.entries, strict=True)):
            group = library.orch_add_group(description, name, entry.components)[0]
            group.scale = self.scales.get(entry.name, 0)
            group.whole, group.vector = entry.whole, entry.name in self.model.vectors
            if defines(self.model, "invariants"):
                library.orch_add_total(description, name, index)
        for name, entry in zip(
            self.field_names, self.fields.entries if self.fields else [], strict=True
        ):
            field = library.orch_add_field(description, name, entry.components)[0]
            field.vector = entry.name in self.model.vectors

    def require_mirror(self, image: "Configuration") -> None:
        if str(image.layout) != str(self.layout):
            raise InputError(f"reflect gave a model of {image.layout}, and not of {self.layout}")
        for entry in self.layout.entries:
            if entry.size > 1 and not self.layout.lies_on_the_grid(entry):
                raise InputError(
                    f"{entry.name!r} cannot be mirrored: it is not on the grid {self.layout.grid}"
                )

    def reflect_state(self, axis: int, tier: str, state: int, region: Any, values: int) -> None:
        whole = self.layout.region_in(state, self.layout.box[::-1], tier)
        parts = self.layout.region_in(values, region.size, tier)
        for entry, planes, part in zip(self.layout.entries, whole, parts, strict=True):
            part[...] = np.flip(planes, 3 - axis)[cells_of(region)]
            if entry.name in self.model.vectors and axis < entry.components:
                part[axis] *= -1
