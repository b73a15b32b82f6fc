"""Times what the modes cost: `python3 tests/validation/time_modes.py [split|comparison|deadline]`.

A benchmark and not a test: it needs an idle machine, and prints figures beside their targets.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import EXAMPLES, Run, Suite

CUBE = """
domain = { size = [1.0, 1.0, 1.0]; cells = [192, 192, 192]; };
fluid = { viscosity = 0.0025; };
boundaries = { x = "wall"; y_min = "wall"; z = "wall";
               y_max = { type = "wall"; velocity = [1.0, 0.0, 0.0]; }; };
time = { steps = 1000000; };
output = { every = 1000; fields = 0; checkpoint = 0; };
"""
LIGHT: dict[str, Any] = {"output__fields": 0, "output__checkpoint": 0}


def rate(run: Run) -> float:
    return float(run.report["lanes"][0]["mlups"])


def time_split(suite: Suite, steps: int) -> None:
    """`auto` against one unchecked lane on the same cores, whose neighbour runs in f64."""
    checked = suite.run(CUBE, "--devices", "cpu:0,cpu:1", time__steps=steps)
    beside = Suite(Path(tempfile.mkdtemp(dir=suite.scratch)), suite.pictures, [])
    with ThreadPoolExecutor() as pool:
        single = ("--policy", "single", "--devices")
        neighbour = pool.submit(beside.run, CUBE, *single, "cpu:1", time__steps=steps * 6 // 10)
        unchecked = suite.run(CUBE, *single, "cpu:0", "--tiers", "f32", time__steps=steps)
        neighbour.result()
    validation = checked.report["validation"]
    print(
        f"split: {validation['windows']} windows on tiles of {validation['tile']}, "
        f"coverage {validation['coverage']:.2%}, stall {validation['stall_fraction']:.2%} "
        f"(target: under 2%); {rate(checked):.1f} MLUPS against {rate(unchecked):.1f} unchecked, "
        f"{rate(checked) / rate(unchecked):.1%} (target: 95%)"
    )


def time_comparison(suite: Suite, _: int) -> None:
    """The time that both lanes stand still, over the time that the slower one spends stepping."""
    trials: list[tuple[str, str, dict[str, Any]]] = [
        ("cavity", "df64,f64", {}),
        ("cavity", "f32,f64", {}),
        ("cavity", "df64,f64", {"solver": "fvm"}),
        ("cavity", "f32,f64", {"domain__cells": [256, 256]}),
        ("kolmogorov", "df64,f64", {}),
        ("taylor-green", "df64,f64", {}),
    ]
    for name, tiers, changes in trials:
        options = ("--policy", "redundant", "--tiers", tiers)
        report = suite.run(EXAMPLES / f"{name}.cfg", *options, **changes, **LIGHT).report
        stall = report["validation"]["stall_fraction"]
        print(
            f"comparison: {name}, {report['solver']}, {report['grid']}, {tiers}: "
            f"{stall / (1 - stall):.2%} (target: under 5%), with "
            f"{report['noise']['inquiries']} inquiries"
        )


def time_deadline(suite: Suite, _: int) -> None:
    """The whole process's wall time, against --max-time."""
    for policy, cells, limit in [("auto", 32, 2), ("auto", 128, 6), ("redundant", 96, 6)]:
        start = time.monotonic()
        options = ("--policy", policy, "--max-time", f"0:00:{limit:02}")
        report = suite.run(CUBE, *options, domain__cells=[cells] * 3).report
        print(
            f"deadline: {policy} on {cells}^3 cells was {report['status']} at step "
            f"{report['steps']}, after {time.monotonic() - start:.2f} s of {limit}"
        )


def main() -> None:
    benchmarks = {"split": time_split, "comparison": time_comparison, "deadline": time_deadline}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", nargs="?", choices=benchmarks)
    parser.add_argument("--steps", type=int, default=1000, help="of the split benchmark")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        suite = Suite(Path(scratch), Path(scratch), [])
        for name, benchmark in benchmarks.items():
            if arguments.benchmark in (name, None):
                benchmark(suite, arguments.steps)


if __name__ == "__main__":
    main()
