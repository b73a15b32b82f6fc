"""How a dict of arrays of any shapes lies in the library's box of cells.

Each array is a group of components. One that does not fill whole components is repeated until it
does, which leaves its mean and its largest error as they are.
"""

import ctypes
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._arrays import form_of
from ._errors import InputError

Array = NDArray[Any]
Shape = tuple[int, ...]
REALS: dict[str, np.dtype[Any]] = {"f32": np.dtype(np.float32), "f64": np.dtype(np.float64)}
FLOATING = {"float32": "f32", "complex64": "f32", "float64": "f64", "complex128": "f64"}
SHORT_AXIS = 4  # one that is no longer, at either end, is taken for components
MOST_REPEATED, FLAT_COMPONENTS = 3, 32


class Entry:
    """One array, as real numbers: a complex one has two, and an integer one for each 16 bits."""

    def __init__(self, name: str, array: Any) -> None:
        self.name = name
        self.shape, kind = form_of(array)
        self.whole = bool(re.fullmatch(r"bool|u?int(8|16|32|64)", kind))
        if not (self.whole or kind in FLOATING) or 0 in self.shape:
            raise InputError(
                f"the array {name!r} is of {kind}, with the shape {self.shape}. It must hold "
                "floats of 32 or 64 bits, complex numbers or integers, and not be empty or a dict"
            )
        self.kind = kind if self.whole else kind.rstrip("0123456789")
        self.parts = (np.dtype(kind).itemsize + 1) // 2 if self.whole else 1 + (kind[0] == "c")
        self.size = math.prod(self.shape) * self.parts
        self.first = self.components = 0

    def dtype(self, tier: str) -> np.dtype[Any]:
        if self.kind == "complex":
            return np.result_type(REALS[tier], np.complex64)
        return np.dtype(self.kind) if self.whole else REALS[tier]

    def to_reals(self, array: Array) -> Array:
        if self.parts == 1 and not self.whole:
            return array
        flat = np.ascontiguousarray(array).reshape(-1)
        if not self.whole:
            return flat.view(flat.real.dtype)
        return flat.view(np.uint16) if flat.itemsize > 1 else flat.view(np.uint8)

    def from_reals(self, reals: Array, tier: str) -> Array:
        """A new array."""
        if self.whole:
            pieces = np.rint(np.nan_to_num(reals)).clip(0, 65535).astype(np.uint16).reshape(-1)
            kind = self.dtype(tier)
            values = pieces.view(kind) if kind.itemsize > 1 else pieces.astype(kind)
        else:
            values = np.array(reals, order="C").reshape(-1).view(self.dtype(tier))
        return values.reshape(self.shape)


def _grid_of(shape: Shape) -> Shape:
    if len(shape) > 1 and shape[0] <= SHORT_AXIS:
        shape = shape[1:]
    elif len(shape) > 1 and shape[-1] <= SHORT_AXIS:
        shape = shape[:-1]
    return shape if 1 <= len(shape) <= 3 else (math.prod(shape[:-2]), *shape[-2:])


class Layout:
    def __init__(self, arrays: Any, source: str, grid: Shape | None = None) -> None:
        """`source` is the method that gave the arrays."""
        self.source = source
        if not isinstance(arrays, Mapping) or not all(isinstance(name, str) for name in arrays):
            raise InputError(f"{source} must return a dict of arrays by name, not {arrays!r:.60}")
        if not 1 <= len(arrays) <= _structs.MAX_GROUPS:
            raise InputError(f"{source} must return 1 to 32 arrays, not {len(arrays)}")
        self.entries = [Entry(name, array) for name, array in arrays.items()]
        self._place(grid or _grid_of(max(self.entries, key=lambda entry: entry.size).shape))
        values = sum(entry.size for entry in self.entries)
        if not grid and self.components * self.cells > MOST_REPEATED * values + 2**16:
            self._place((-(-values // FLAT_COMPONENTS),))

    def _place(self, grid: Shape) -> None:
        self.grid, self.cells, self.components = grid, math.prod(grid), 0
        self.box = (1,) * (3 - len(grid)) + grid
        for entry in self.entries:
            entry.first, entry.components = self.components, -(-entry.size // self.cells)
            self.components += entry.components

    def __str__(self) -> str:
        return ", ".join(f"{each.name} {each.kind}{list(each.shape)}" for each in self.entries)

    def forms(self) -> dict[str, tuple[Shape, str]]:
        """Each array's shape, and its type in f64."""
        return {entry.name: (entry.shape, entry.dtype("f64").name) for entry in self.entries}

    def group_names(self) -> list[str]:
        """The library's names are short, and have no spaces or dots."""
        names: list[str] = []
        for index, entry in enumerate(self.entries):
            name = re.sub(r"[^A-Za-z0-9_-]", "_", entry.name)[:40]
            names.append(name if name.strip("_") and name not in names else f"{name}-{index}")
        return names

    def _components_come_last(self, entry: Entry) -> bool:
        return entry.shape[: len(self.grid)] == self.grid

    def lies_on_the_grid(self, entry: Entry) -> bool:
        return self._components_come_last(entry) or (
            entry.shape[-len(self.grid) :] == self.grid and entry.parts == 1
        )

    def spread(self, entry: Entry, array: Array) -> Array:
        """As [component][z][y][x], without a copy where that can be."""
        reals = entry.to_reals(array)
        if self._components_come_last(entry):
            return np.moveaxis(reals.reshape(*self.box, -1), -1, 0)
        count = entry.components * self.cells
        if reals.size == 1:
            return np.broadcast_to(reals.reshape(1), (1, *self.box))
        if reals.size < count:
            reals = np.tile(reals.reshape(-1), -(-count // reals.size))[:count]
        return reals.reshape(-1, *self.box)

    def gather(self, entry: Entry, planes: Array, tier: str) -> Array:
        if self._components_come_last(entry):
            return entry.from_reals(np.moveaxis(planes, 0, -1), tier)
        return entry.from_reals(planes.reshape(-1)[: entry.size], tier)

    def region_in(self, address: int, size: Any, tier: str) -> list[Array]:
        """Each entry's part of a region's values in C, as [component][z][y][x]."""
        shape = (size[2], size[1], self.components, size[0])
        memory = (ctypes.c_char * (math.prod(shape) * REALS[tier].itemsize)).from_address(address)
        values = np.frombuffer(memoryview(memory), REALS[tier]).reshape(shape).transpose(2, 0, 1, 3)
        return [values[each.first : each.first + each.components] for each in self.entries]

    def require_same(self, arrays: Any, source: str) -> list[str]:
        """Returns the name of each array's type."""
        names = [entry.name for entry in self.entries]
        if not isinstance(arrays, Mapping) or set(arrays) != set(names):
            found = list(arrays) if isinstance(arrays, Mapping) else arrays
            raise InputError(f"{source} must return a dict of {names}, not {found!r:.60}")
        kinds = []
        for entry in self.entries:
            shape, kind = form_of(arrays[entry.name])
            if shape != entry.shape:
                raise InputError(
                    f"{source} changed the shape of {entry.name!r} from {entry.shape} to {shape}. "
                    "A state keeps its shapes; one that grows needs room and a count"
                )
            if not (kind.startswith(entry.kind) and (entry.whole or kind in FLOATING)):
                raise InputError(
                    f"{source} gave {entry.name!r} as {kind}, but {self.source} as {entry.kind}. "
                    "An array keeps its kind: write 1.0 for a float, and 0j for a complex number"
                )
            kinds.append(kind)
        return kinds


def cells_of(region: Any) -> tuple[slice, ...]:
    """What takes a region out of an entry's planes."""
    lower, size = region.lower, region.size
    return (slice(None), *(slice(lower[axis], lower[axis] + size[axis]) for axis in (2, 1, 0)))


def arrays_in(state: Array, forms: Mapping[str, Any], tier: str) -> dict[str, Array]:
    """Of a whole state as [z][y][component][x], by its layout's `forms`."""
    blanks = {
        name: np.broadcast_to(np.zeros((), kind), shape) for name, (shape, kind) in forms.items()
    }
    layout, values = Layout(blanks, "start"), state.astype(REALS[tier])
    planes = np.moveaxis(values, 2, 0)
    return {
        entry.name: layout.gather(entry, planes[entry.first : entry.first + entry.components], tier)
        for entry in layout.entries
    }
