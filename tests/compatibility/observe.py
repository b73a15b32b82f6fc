"""Runs one command of the program, and gathers all that a user could see of it."""

import csv
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np

Tree = dict[str, Any]
Promise = Literal["bits", "rounding", "keys"]

PATIENCE = 600


@dataclass(frozen=True)
class Scenario:
    """A command. It runs in an empty folder, where `in` leads to the inputs; a run writes `out`."""

    name: str
    command: str
    promise: Promise = "bits"  # how far its values repeat: exactly, to rounding, or not at all
    folder: str = ""  # among the inputs: what `out` holds at the start
    signal: str = ""  # sent once there is a checkpoint
    cards: str = ""  # simulated
    faults: str = ""  # of those cards


@dataclass(frozen=True)
class Program:
    path: Path
    cache: Path

    @property
    def simulator(self) -> Path:
        return self.path.parent / "tests/gpusim"

    def can_run(self, scenario: Scenario) -> bool:
        return not scenario.cards or (self.simulator / "libcuda.so.1").exists()

    def environment(self, cards: str = "", faults: str = "") -> dict[str, str]:
        """A machine's real cards take no part."""
        variables = {**os.environ, "XDG_CACHE_HOME": str(self.cache), "CUDA_VISIBLE_DEVICES": ""}
        if cards:
            del variables["CUDA_VISIBLE_DEVICES"]
            variables.update(
                LD_LIBRARY_PATH=str(self.simulator), GPUSIM_CARDS=cards, GPUSIM_FAULTS=faults
            )
        return variables


def prepare(place: Path, inputs: Path) -> None:
    place.mkdir(parents=True, exist_ok=True)
    (place / "in").symlink_to(inputs)


def observe(program: Program, scenario: Scenario, inputs: Path, place: Path) -> Tree:
    """The exit status, the output, the report and the files, with no absolute path in them."""
    prepare(place, inputs)
    if scenario.folder:
        shutil.copytree(inputs / scenario.folder, place / "out")
    words = shlex.split(scenario.command)
    with subprocess.Popen(
        [str(program.path), *words],
        cwd=place,
        env=program.environment(scenario.cards, scenario.faults),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            if scenario.signal:
                interrupt(process, place / "out/checkpoint.h5", signal.Signals[scenario.signal])
            stdout, stderr = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()

    seen: Tree = {"exit": process.returncode, "stderr": stderr}
    if (place / "out").is_dir():
        seen |= read_folder(place / "out")
    seen |= {"report": json.loads(stdout)} if "--json" in words else read_summary(stdout)
    text = json.dumps(seen, ensure_ascii=False)
    for path, name in ((place / "in", "in"), (inputs, "in"), (place, ".")):
        text = text.replace(str(path), name)
    return json.loads(text)


def interrupt(process: subprocess.Popen[str], sign: Path, number: signal.Signals) -> None:
    deadline = time.monotonic() + PATIENCE
    while not sign.exists() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    process.send_signal(number)


def read_summary(stdout: str) -> Tree:
    verdict = find_verdict(stdout) if "The results are in" in stdout else None
    return {"stdout": stdout, "silent": not stdout, "verdict": verdict}


def find_verdict(summary: str) -> str | None:
    """It opens the first paragraph after the title that is not of results or doubts."""
    others = ("Results", "Grid study", "The grid study", "Doubt")
    openings = (paragraph.partition("\n")[0] for paragraph in summary.split("\n\n")[1:])
    return next((line for line in openings if not line.startswith(others)), None)


def read_folder(folder: Path) -> Tree:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {str(path.relative_to(folder)): read_file(path) for path in paths}
    report = {"report": files.pop("report.json")} if "report.json" in files else {}
    return report | {"files": files}


def read_file(path: Path) -> Any:
    match path.suffix:
        case ".json" | ".series":
            return json.loads(path.read_text())
        case ".csv":
            return read_table(path)
        case ".h5" | ".vtkhdf":
            with h5py.File(path) as file:
                return read_hdf5(file)
        case ".cfg":
            return read_settings(path.read_text())
    return "present"


def read_table(path: Path) -> Tree:
    def value(cell: str) -> float | str:
        try:
            return float(cell)
        except ValueError:
            return cell

    lines = path.read_text().splitlines()
    rows = [{key: value(cell) for key, cell in row.items()} for row in csv.DictReader(lines)]
    return {"header": lines[0], "rows": rows}


def read_settings(text: str) -> Tree:
    """A resolved case or policy, with each value as it is spelt."""
    words = re.findall(r'"(?:[^"\\]|\\.)*"|#.*|[][(){}]|[^][(){}=;,\s]+', text)
    tokens = iter([word for word in words if not word.startswith("#")] + ["}"])

    def value(token: str) -> Any:
        if token == "{":
            return {key: value(next(tokens)) for key in iter(tokens.__next__, "}")}
        if token in ("[", "("):
            return [value(entry) for entry in takewhile(lambda word: word not in "])", tokens)]
        return token

    return value("{")


def read_hdf5(item: Any) -> Tree:
    """Attributes are named with an @ in front."""
    tree: Tree = {f"@{name}": read_attribute(value) for name, value in item.attrs.items()}
    if isinstance(item, h5py.Group):
        return tree | {name: read_hdf5(member) for name, member in item.items()}
    digest = hashlib.sha256(item[...].tobytes()).hexdigest()[:16]
    return tree | {"type": str(item.dtype), "shape": str(item.shape), "digest": digest}


def read_attribute(value: Any) -> Tree:
    array = np.asarray(value)
    if array.dtype.kind in "SUO":
        return {"type": "text", "value": array.astype(str).tolist()}
    return {"type": str(array.dtype), "value": array.tolist()}
