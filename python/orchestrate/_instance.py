"""One lane's copy of a model's simulation."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import form_of, maker_of, to_host
from ._errors import InputError
from ._layout import FLOATING, REALS, Array, Entry, Layout, cells_of
from ._model import Model, State, defines

NO_DOUBLES = (
    "in the tier f64, {} gave {!r} as {}. Compute in the tier's type; JAX needs "
    'jax.config.update("jax_enable_x64", True). Without doubles, set tiers = ("f32",), and use '
    'policy="ensemble", or policy="single" with tiers="f32"'
)


def _was_single(values: Array) -> bool:
    """Whether its first numbers all fit 24 bits, and most need over 16, unlike round ones."""
    digits = np.frexp(values.real.flat[:4096])[0]
    digits = digits[digits != 0]
    return (
        len(digits) > 3
        and not (digits * 2**24 % 1).any()
        and 2 * np.count_nonzero(digits * 2**16 % 1) > len(digits)
    )


class Instance:
    """Its state is in the model's own arrays, or after an import only in `planes`."""

    def __init__(
        self,
        model: Model,
        tier: str,
        device: str,
        layout: Layout | None,
        assigned: set[str],
        warn: Callable[[str], None],
    ) -> None:
        """`assigned` gathers the attributes that `start` has been seen to set, in any instance."""
        self.model, self.tier, self.device = model, tier, device
        self.assigned, self.warn = assigned, warn
        self.attributes: dict[str, Any] = {}
        self.takes_step = "first_step" in inspect.signature(model.advance).parameters
        self.computes_wider = False
        self.planes: list[Array] = []
        self.field_planes: list[Array] = []
        first = self._start()
        self.layout = layout or Layout(first, "start")
        self._adopt(first)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        """Calls a method of the model, which meanwhile has this lane's attributes."""
        own = vars(self.model)
        own.update(self.attributes)
        result = getattr(self.model, name)(*arguments, **keywords)
        self.attributes = {name: own[name] for name in self.attributes if name in own}
        return result

    def _start(self) -> Any:
        own = vars(self.model)
        before = dict(own)
        state = self.model.start(self.tier, self.device)
        self.assigned |= {
            name for name in own if name not in before or own[name] is not before[name]
        }
        self.attributes = {name: own[name] for name in self.assigned if name in own}
        return state

    def _adopt(self, first: Any) -> None:
        """Copies the arrays, which may be the model's own, and so every lane's."""
        kinds = self.layout.require_same(first, "start")
        self.makers = [maker_of(first[entry.name]) for entry in self.layout.entries]
        self._state: State | None = {}
        for entry, kind, make in zip(self.layout.entries, kinds, self.makers, strict=True):
            array = first[entry.name]
            if self._is_wider(entry, kind, "start") and not isinstance(array, float | complex):
                self.warn(
                    f"in the tier f32, start gave {entry.name!r} as {kind}, in which the model "
                    "would compute in f64; it was rounded to 32 bits"
                )
            if self.tier == "f64" and not entry.whole and _was_single(to_host(array)):
                self.warn(
                    f"in the tier f64, start gave {entry.name!r} with only the digits of float32. "
                    "Every lane shares that rounding, so no bound covers it"
                )
            self._state[entry.name] = made = make(to_host(array).astype(entry.dtype(self.tier)))
            self._is_wider(entry, form_of(made)[1], "start")
        self.planes, self.field_planes, self.fresh = [], [], True

    def _is_wider(self, entry: Entry, kind: str, source: str) -> bool:
        tier = FLOATING.get(kind, self.tier)
        if tier == "f32" and self.tier == "f64":
            raise InputError(NO_DOUBLES.format(source, entry.name, kind))
        return tier != self.tier

    def _accept(self, state: Any, source: str) -> None:
        kinds = self.layout.require_same(state, source)
        self._state, self.planes, self.field_planes, self.fresh = dict(state), [], [], False
        for entry, kind, make in zip(self.layout.entries, kinds, self.makers, strict=True):
            if self._is_wider(entry, kind, source):
                if not self.computes_wider:
                    self.warn(
                        f"in the tier f32, {source} gave {entry.name!r} as {kind}, so the model "
                        "computes in f64. Make its constants of the state's type"
                    )
                self.computes_wider = True
                with np.errstate(over="ignore"):
                    values = to_host(state[entry.name]).astype(entry.dtype(self.tier))
                self._state[entry.name] = make(values)

    @property
    def state(self) -> State:
        if self._state is None:
            self._state = {
                entry.name: make(self.layout.gather(entry, planes, self.tier))
                for entry, planes, make in zip(
                    self.layout.entries, self.planes, self.makers, strict=True
                )
            }
            self.planes = []
        return dict(self._state)

    def on_host(self) -> dict[str, Array]:
        return {name: to_host(array) for name, array in self.state.items()}

    def restart(self) -> None:
        if not self.fresh:
            self._adopt(self._start())

    def advance(self, first_step: int, steps: int) -> None:
        further = {"first_step": first_step} if self.takes_step else {}
        self._accept(self.call("advance", self.state, steps, **further), "advance")

    def perturb(self, random: np.random.Generator) -> None:
        if defines(self.model, "perturb"):
            return self._accept(self.call("perturb", self.state, random), "perturb")
        state, size = self.state, float(np.finfo(REALS[self.tier]).eps)
        for entry, make in zip(self.layout.entries, self.makers, strict=True):
            if not entry.whole:
                values = to_host(state[entry.name])
                noisy = values + values * random.uniform(-size, size, entry.shape)
                state[entry.name] = make(np.asarray(noisy, entry.dtype(self.tier)))
        self._accept(state, "perturb")

    def spread(self) -> list[Array]:
        if not self.planes:
            arrays = self.on_host()
            self.planes = [self.layout.spread(e, arrays[e.name]) for e in self.layout.entries]
        return self.planes

    def export_state(self, region: Any, address: int) -> None:
        cells, parts = cells_of(region), self.layout.region_in(address, region.size, self.tier)
        for part, planes in zip(parts, self.spread(), strict=True):
            part[...] = planes[cells]

    def import_state(self, region: Any, address: int) -> None:
        if self._state is not None:
            self.planes = [np.array(planes, REALS[self.tier]) for planes in self.spread()]
        self._state, self.field_planes, self.fresh = None, [], False
        cells, parts = cells_of(region), self.layout.region_in(address, region.size, self.tier)
        for part, planes in zip(parts, self.planes, strict=True):
            planes[cells] = part

    def export_fields(self, layout: Layout, region: Any, address: int) -> None:
        if not self.field_planes:
            fields = self.call("fields", self.state)
            layout.require_same(fields, "fields")
            self.field_planes = [layout.spread(e, to_host(fields[e.name])) for e in layout.entries]
        cells, parts = cells_of(region), layout.region_in(address, region.size, self.tier)
        for part, planes in zip(parts, self.field_planes, strict=True):
            part[...] = planes[cells]

    def observe(self) -> Any:
        """Whatever it changes in place must show in the next export."""
        results = self.call("observe", self.state)
        self.planes = []
        return results
