#!/usr/bin/python3
"""Checks random flows: the solvers agree within their grid errors, and neither a guise nor a longer
run changes a result. `--keep FOLDER` leaves each run's case there, to repeat it by hand."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from drawing import Flow, Guise, Vector, draw_flow, draw_guise, write_case

BUILD = Path(os.environ.get("ORCHESTRATE_BUILD_DIR", Path(__file__).parents[2] / "build"))
PROGRAM = os.environ.get("ORCHESTRATE_PROGRAM", str(BUILD.resolve() / "orchestrate"))
OPTIONS = ["--json", "--policy", "single", "--devices", "cpu", "--tiers", "f64", "--threads", "1"]

SOLVERS = ("lbm", "fvm")
STEADY = 1e-4

# Shares of a result's scale.
SAME = 1e-5  # a guise may also end a step apart
SETTLED = 2e-3
BEYOND_GRID_ERRORS = 0.02  # which are estimates, from grids as coarse as 6 cells
CONSERVED = 0.01

Figures = dict[str, Vector]
Gap = tuple[str, float, float]  # what was compared, the difference, and its limit


def run(case: str, solver: str, path: Path, *options: str) -> dict[str, Any]:
    path.write_text(f'solver = "{solver}";\n{case}')
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, *OPTIONS, *options, "--out", folder, str(path)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{path.name}: status {done.returncode}: {done.stderr}"
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def read_figures(flow: Flow, guise: Guise, report: dict[str, Any], errors: bool = False) -> Figures:
    """The results, or their grid errors, in the flow's own frame and units."""
    tree, count = report["uncertainty" if errors else "results"], flow.dimensions

    def values(items: list[Any], unit: float) -> Vector:
        return np.array([item["grid"] if errors else item for item in items]) / unit

    def vector(items: list[Any], unit: float) -> Vector:
        return np.array(guise.turn.T @ values(items[:count], unit))

    area = guise.length ** (count - 1)
    figures = {
        "energy": values([tree["kinetic_energy"]], guise.speed**2),
        "velocity": np.ravel([vector(probe["velocity"], guise.speed) for probe in tree["probes"]]),
        "pressure": values([probe["pressure"] for probe in tree["probes"]], guise.pressure),
    }
    names = [opening["face"] for opening in report["results"]["openings"]]
    if names:
        order = [names.index(guise.face(f)) for f in flow.faces("inlet") + flow.faces("outlet")]
        rates = [tree["openings"][index]["flow_rate"] for index in order]
        figures["flow"] = values(rates, guise.speed * area)
    for body in tree["bodies"]:
        figures["force"] = vector(body["force"], guise.pressure * area)
        unit = guise.pressure * area * guise.length * np.linalg.det(guise.turn)
        figures["torque"] = (vector if count == 3 else values)(
            body["torque"][2 * (count == 2) :], unit
        )
    return figures


def scales_of(flow: Flow, figures: Figures) -> dict[str, float]:
    """A figure that happens to be small is judged by what it might have been."""
    scales = {name: float(np.linalg.norm(value)) for name, value in figures.items()}
    speed = math.sqrt(2 * scales["energy"])
    stress = speed * (speed + 10 * flow.viscosity)
    scales["velocity"] = max(scales["velocity"], speed)
    scales["pressure"] = max(scales["pressure"], stress)
    if flow.body:
        width = 2 * float(max(flow.body.half))
        scales["force"] = max(scales["force"], stress * width ** (flow.dimensions - 1))
        scales["torque"] = max(scales["torque"], scales["force"] * width / 2)
    return scales


def without_statics(flow: Flow, guise: Guise, figures: Figures) -> tuple[Figures, dict[str, float]]:
    """Takes out the exact effects of the added pressure and of gravity. Also gives how far the grid
    may miss those: it knows a surface to about half a cell."""
    gravity, outlets, cell = guise.gravity, flow.faces("outlet"), 1 / flow.cells_per_unit
    volume, centroid, contact = flow.body.wet_part() if flow.body else (0, 0 * flow.size, 0)
    weight, whole = float(np.linalg.norm(gravity)), np.prod(flow.size)
    if outlets:
        level = min(flow.ends[face].pressure + gravity @ flow.middle(face) for face in outlets)
    else:
        level = gravity @ (whole * flow.size / 2 - volume * centroid) / (whole - volume)
    added = guise.shift + np.array(flow.probes) @ gravity - (0 if outlets else level)
    figures = figures | {"pressure": figures["pressure"] - added}
    if not flow.body:
        return figures, {}
    force, width = -gravity * volume, 2 * float(max(flow.body.half))
    on_wall = abs(gravity @ flow.body.centre - level) if flow.body.wall else 0
    if flow.body.wall:
        axis, end = flow.body.wall
        force[axis] += (2 * end - 1) * contact * (gravity @ flow.body.centre - level)
    missed = float(weight * volume + on_wall * contact) * flow.dimensions * cell / width
    slack = {
        "force": missed,
        "torque": math.inf if flow.body.wall and weight else missed * width / 2,
    }
    slack["pressure"] = 0 if outlets else 2 * weight * float(volume) * cell / width
    return figures | {"force": figures["force"] - force}, slack


@dataclass
class Trial:
    """One solver's steady flow in the plain guise."""

    figures: Figures
    errors: Figures
    time: float


def compare(label: str, found: Figures, wanted: Figures, limits: dict[str, float]) -> Iterator[Gap]:
    for name, limit in limits.items():
        yield f"{label}, {name}", float(np.linalg.norm(found[name] - wanted[name])), limit


def gaps_of(seed: int, folder: Path, solvers: Sequence[str]) -> Iterator[Gap]:
    rng = np.random.default_rng(seed)
    flow = draw_flow(rng)
    plain, guise = draw_guise(flow, rng, False), draw_guise(flow, rng, True)
    trials, both = {}, len(solvers) == 2
    for solver in solvers:
        stem = folder / f"{seed}-{solver}"
        case = write_case(flow, plain, 20 + 5 / flow.viscosity, STEADY)
        report = run(case, solver, Path(f"{stem}.cfg"), *["--grid-study"] * both)
        yield f"{solver}, remaining change", report["results"]["remaining_change"] or 0, 10 * STEADY
        figures = read_figures(flow, plain, report)
        trials[solver] = Trial(figures, read_figures(flow, plain, report, both), report["time"])
        scales = scales_of(flow, figures)
        if "flow" in figures:
            # LBM's rates are extrapolated to the faces, with an error that the grid study finds.
            measuring = trials[solver].errors["flow"].sum() if both and solver == "lbm" else 0
            limit = CONSERVED * scales["flow"] + measuring
            yield f"{solver}, net flow", abs(figures["flow"].sum()), limit

        report = run(write_case(flow, guise, report["time"]), solver, Path(f"{stem}-guise.cfg"))
        found, slack = without_statics(flow, guise, read_figures(flow, guise, report))
        limits = {name: SAME * scale + slack.get(name, 0) for name, scale in scales.items()}
        yield from compare(f"{solver} in a guise", found, figures, limits)

        if seed % 4 == (0 if solver == "lbm" else 2):
            case = write_case(flow, plain, 5 * trials[solver].time)
            found = read_figures(flow, plain, run(case, solver, Path(f"{stem}-longer.cfg")))
            limits = {name: SETTLED * scale for name, scale in scales.items()}
            yield from compare(f"{solver} run longer", found, figures, limits)

    if not both:
        return
    limits = {
        name: BEYOND_GRID_ERRORS * scale
        + sum(float(np.linalg.norm(trial.errors[name])) for trial in trials.values())
        for name, scale in scales.items()
    }
    yield from compare("the two solvers", trials["lbm"].figures, trials["fvm"].figures, limits)


def faults_of(seed: int, folder: Path, solvers: Sequence[str] = SOLVERS) -> list[str]:
    try:
        gaps = list(gaps_of(seed, folder, solvers))
    except AssertionError as error:
        return [str(error)]
    return [
        f"{what}: {gap:.3g} is over {limit:.3g}" for what, gap, limit in gaps if not gap <= limit
    ]


def describe(seed: int) -> str:
    flow = draw_flow(np.random.default_rng(seed))
    body = flow.body and flow.body.shape + (" on a wall" if flow.body.wall else "")
    return f"seed {seed}, {flow.dimensions}-D {flow.kind}, Re {1 / flow.viscosity:.1f}, {body}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=SOLVERS)
    options = parser.parse_args()
    seeds, failed = range(options.first, options.first + options.cases), 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        found = pool.map(lambda seed: faults_of(seed, folder, options.solvers), seeds)
        for seed, faults in zip(seeds, found, strict=True):
            failed += bool(faults)
            if faults:
                print(describe(seed), *faults, sep="\n    ", flush=True)
    print(f"{len(seeds) - failed} of {len(seeds)} flows passed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
