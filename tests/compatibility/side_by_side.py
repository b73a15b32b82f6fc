"""Runs two builds on this machine, and lists all that differs and does not depend on the clock."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import scenarios
from compare import Rules, describe, differences
from observe import Program, Scenario, observe
from release import HERE, RELEASES, Release


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare-release", description=__doc__)
    parser.add_argument("old", type=Path, metavar="OLD_PROGRAM")
    parser.add_argument("new", type=Path, metavar="NEW_PROGRAM", nargs="?")
    parser.add_argument("--built", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--steps", type=int, default=40, help="of each example (default 40)")
    parser.add_argument("--only", default="", metavar="TEXT", help="runs with that in their name")
    parser.add_argument(
        "--stored", action="store_true", help="the stored commands, in place of the full examples"
    )
    arguments = parser.parse_args()
    arguments.new = arguments.new or arguments.built
    for path in (arguments.old, arguments.new):
        if not path or not path.is_file() or not shutil.which(path.resolve()):
            parser.error(f"{path} is no program")
    if arguments.steps < 1:
        parser.error("--steps must be at least 1")
    return arguments


def choose(arguments: argparse.Namespace, inputs: Path) -> Iterator[Scenario]:
    if arguments.stored:
        release = Release(max(RELEASES.iterdir()))
        release.unpack_inputs(inputs)
        yield from (scenario for scenario, _ in release.scenarios())
    else:
        shutil.copytree(HERE / "cases", inputs / "cases")
        shutil.copytree(HERE.parents[1] / "examples", inputs / "examples")
        yield from scenarios.examples(inputs / "examples", arguments.steps, quick=False)


def agree(programs: list[Program], scenario: Scenario, inputs: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=inputs.parent) as name, ThreadPoolExecutor() as pool:
        old, new = pool.map(
            lambda side: observe(programs[side], scenario, inputs, Path(name, str(side))), (0, 1)
        )
    found = list(differences(old, new, Rules(scenario.promise, side_by_side=True)))
    ending = f" (exit status {old['exit']})" if old["exit"] else ""
    print(f"{'DIFFERS' if found else 'same   '} {scenario.name}{ending}", flush=True)
    if found:
        print(f"    orchestrate {scenario.command}\n{describe(found)}", flush=True)
    return not found


def main() -> int:
    arguments = read_arguments()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        inputs = scratch / "inputs"
        inputs.mkdir()
        programs = [
            Program(path.resolve(), scratch / f"cache-{side}")
            for side, path in enumerate((arguments.old, arguments.new))
        ]
        results = [
            agree(programs, scenario, inputs)
            for scenario in choose(arguments, inputs)
            if arguments.only in scenario.name and all(each.can_run(scenario) for each in programs)
        ]
    print(f"{sum(results)} the same, {results.count(False)} different")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
