"""What a command returns."""

import csv
import ctypes
import html
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _structs
from ._errors import InputError
from ._layout import arrays_in
from ._library import encoded, library, raise_for

Arrays = dict[str, NDArray[Any]]


def _load_array(file: Path, name: str) -> NDArray[np.float64]:
    shape, message = (ctypes.c_int64 * _structs.MAX_RANK)(), ctypes.c_char_p()

    def read(values: int | None) -> None:
        status = library.orch_load_array(encoded(file), encoded(name), shape, values, message)
        raise_for(status, os.fsdecode(message.value or b""))

    read(None)
    array = np.empty([size for size in shape if size])
    read(array.ctypes.data)
    return array


def _unguarded(text: str) -> str:
    """Without the quote that keeps a spreadsheet from evaluating it."""
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text


def _column(table: str, name: str, cells: list[str]) -> NDArray[Any]:
    if (table, name) in (("bodies", "body"), ("noise", "tier")):
        return np.array([_unguarded(cell) for cell in cells])
    values = np.array([cell or "nan" for cell in cells], dtype=np.float64)
    return values.astype(np.int64) if name == "step" else values


def _read_table(file: Path) -> Arrays:
    with file.open(newline="", encoding="utf-8", errors="surrogateescape") as stream:
        names, *rows = csv.reader(stream)
    return {
        _unguarded(name): _column(file.stem, name, [row[index] for row in rows])
        for index, name in enumerate(names)
    }


def _stamp(folder: Path) -> bytes:
    """A run first removes the report of the one before."""
    report = folder / "report.json"
    return report.read_bytes() if report.exists() else b""


class Report(Mapping[str, Any]):
    """A command's JSON, as a mapping. Printing it gives the summary; a notebook shows its page."""

    status: int
    """The program's exit status: 0, or 1 if a check failed, or 3 if the run went unstable."""
    folder: Path | None
    """Of a run."""
    series: Arrays
    """Each column of a run's series.csv."""

    def __init__(
        self,
        content: dict[str, Any],
        text: str,
        status: int,
        folder: Path | None = None,
        state: Arrays | None = None,
    ) -> None:
        self._content, self._text, self._state = content, text, state
        self.status, self.folder = status, folder
        self._stamp = folder and _stamp(folder)
        self.series, self._page = {}, ""
        if folder and (folder / "series.csv").exists():
            self.series = self.table("series")
        if folder and (folder / "report.html").exists():
            self._page = (folder / "report.html").read_text("utf-8", "replace")

    def __getitem__(self, key: str) -> Any:
        return self._content[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__

    def _repr_html_(self) -> str:
        if not self._page:
            return f"<pre>{html.escape(self._text)}</pre>"
        frame = 'sandbox title="report" style="width: 100%; height: 50em; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self._page)}"></iframe>'

    def _file(self, name: str) -> Path:
        if not self.folder:
            raise InputError("only a run leaves files")
        if _stamp(self.folder) != self._stamp:
            raise InputError(f"another run has written in {self.folder} since this report")
        if not (self.folder / name).exists():
            raise InputError(f"{self.folder} has no {name}")
        return self.folder / name

    def table(self, name: str) -> Arrays:
        """The columns of one of a run's CSV files: "probes", "bodies", "profile" or "noise"."""
        return _read_table(self._file(f"{name}.csv"))

    def fields(self, step: int | None = None) -> Arrays:
        """A flow's `velocity`, `pressure` and `solid`, as [z][y][x] or in 2-D [y][x], at the last
        step that wrote them or at `step`. Of a `Model`, its final state. Of any other model, the
        checkpoint's `state`, as [z][y][component][x]."""
        if "model" in self and step not in (None, self["steps"]):
            raise InputError(f"this model's state is kept only at its last step, {self['steps']}")
        if self._state is not None:
            return dict(self._state)
        if "model" in self:
            if self["status"] in ("failed", "unstable"):
                raise InputError("the checkpoint of a run that failed is of an earlier step")
            state = _load_array(self._file("checkpoint.h5"), "/lanes/0/state")
            if self["solver"] == "python":
                return arrays_in(state, json.loads(self["arrays"]), self["lanes"][0]["tier"])
            return {"state": state.sum(axis=-1) if state.ndim == 5 else state}
        files = {int(file.stem[5:]): file for file in self._file(".").glob("fields/step-*.vtkhdf")}
        if not files or (step is not None and step not in files):
            raise InputError(
                f"the run wrote fields at the steps {sorted(files)}; see output.fields"
            )
        file = files[max(files) if step is None else step]
        layers = 0 if len(self["grid"]) == 2 else slice(None)
        velocity, pressure, solid = (
            _load_array(file, f"/VTKHDF/PointData/{name}")[layers]
            for name in ("velocity", "pressure", "solid")
        )
        return {"velocity": velocity, "pressure": pressure, "solid": solid != 0}


def load(folder: str | os.PathLike[str]) -> Report:
    """The report of an earlier run."""
    path = Path(folder).absolute()
    try:
        content = json.loads((path / "report.json").read_bytes())
        text = "{headline}. {evidence} {caveat}".format(**content["verdict"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} holds no report of a run: {error}") from error
    status = {"failed": _structs.CHECK_FAILED, "unstable": _structs.UNSTABLE}
    return Report(content, text, status.get(content["status"], _structs.OK), path)
