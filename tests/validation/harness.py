"""Runs the program on case files, holds its figures to their limits, and draws pictures."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"

# One lane, and so no time spent on checking it.
SINGLE = ("--policy", "single", "--devices", "cpu")


@dataclass
class Run:
    """A finished run: its report and its output folder."""

    report: dict[str, Any]
    folder: Path

    @property
    def results(self) -> dict[str, Any]:
        return self.report["results"]

    def table(self, name: str) -> NDArray[Any]:
        """A CSV file, such as "series", with its columns by name."""
        return np.atleast_1d(np.genfromtxt(self.folder / f"{name}.csv", delimiter=",", names=True))

    def last_probes(self) -> NDArray[Any]:
        probes = self.table("probes")
        return probes[probes["step"] == probes["step"][-1]]

    def field(self, name: str) -> NDArray[Any]:
        """From the last field file, as [z, y, x] or [z, y, x, component]."""
        with h5py.File(max((self.folder / "fields").glob("*.vtkhdf"))) as file:
            root = file["VTKHDF"]
            return next(root[data][name][:] for data in root if name in root[data])


@dataclass
class Suite:
    """What a test gets as its `suite` fixture."""

    scratch: Path
    pictures: Path
    figures: list[str]
    runs: int = 0

    def run(
        self, case: str | Path, *options: str, status: int | None = 0, **overrides: object
    ) -> Run:
        """Runs a case's text or file. `time__end=2` stands for `--set time.end=2`."""
        self.runs += 1
        folder = self.scratch / f"run-{self.runs}"
        if isinstance(case, str):
            folder.with_suffix(".cfg").write_text(case)
            case = folder.with_suffix(".cfg")
        program = os.environ.get("ORCHESTRATE_PROGRAM", ROOT / "build/orchestrate")
        command = [str(program), "--json", "--quiet", "--out", str(folder), *options]
        for key, value in overrides.items():
            command += ["--set", f"{key.replace('__', '.')}={value}"]
        done = subprocess.run([*command, str(case)], capture_output=True, text=True, check=False)
        assert status in (None, done.returncode), done.stderr
        return Run(json.loads(done.stdout), folder)

    def note(self, label: str, text: str) -> None:
        """Lists a figure at the end of the session."""
        self.figures.append(f"{label}: {text}")

    def below(self, label: str, value: float, limit: float) -> None:
        self.note(label, f"{value:.3g} (limit {limit:g})")
        assert value <= limit, self.figures[-1]

    def near(self, label: str, value: float, expected: float, share: float) -> None:
        """Within that share of what is expected."""
        off = value / expected - 1
        self.note(label, f"{value:.6g}, {off:+.2%} from {expected:.6g} (limit {share:.1%})")
        assert abs(off) <= share, self.figures[-1]

    @contextmanager
    def picture(self, name: str, width: float = 6, height: float = 3) -> Iterator[Figure]:
        """A figure of that many inches, saved as NAME.png."""
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        self.pictures.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.pictures / f"{name}.png", dpi=90, metadata={"Software": None})
