"""Remakes a release's stored data: python3 tests/compatibility/record.py BUILD/orchestrate

The program must be a build of that release, with its tests, in a folder of its checkout.
"""

import argparse
import json
import lzma
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import scenarios
from observe import Program, Scenario, Tree, observe
from release import HERE, RELEASES, Release, maths_fingerprint, output_of, public_names


def make_inputs(program: Program, inputs: Path, scratch: Path) -> None:
    shutil.copytree(HERE / "cases", inputs / "cases")
    shutil.copytree(program.path.parents[1] / "examples", inputs / "examples")
    grains = bytes((x - 3) ** 2 + (y - 3) ** 2 < 5 for y in range(8) for x in range(4))
    (inputs / "cases/scan.raw").write_bytes(grains)
    (inputs / "encodings").mkdir()
    for name, content in scenarios.encodings().items():
        (inputs / f"encodings/{name}.cfg").write_bytes(content)

    devices = Scenario("machine", "devices --json", cards="rtx3090,titanv")
    machine = observe(program, devices, inputs, scratch / devices.name)["report"]
    (inputs / "machine.json").write_text(json.dumps(machine, indent=1))

    for scenario in scenarios.beginnings():
        seen = observe(program, scenario, inputs, scratch / scenario.name)
        if seen["exit"] != 0:
            sys.exit(f"{scenario.name} failed: {seen['stderr']}")
        folder = inputs / "folders" / scenario.name
        unread = shutil.ignore_patterns("report.*")
        shutil.copytree(scratch / scenario.name / "out", folder, ignore=unread)
        case = folder / "case.resolved.cfg"
        text = case.read_text().replace(str(scratch / scenario.name / "in"), "../..")
        case.write_text(text.replace(str(inputs), "../.."))


def record_command(program: Program, scenario: Scenario, inputs: Path, place: Path) -> Tree:
    start = time.monotonic()
    seen = observe(program, scenario, inputs, place)
    outcome = seen.get("verdict") or seen["stderr"].strip()[-90:]
    print(f"{time.monotonic() - start:5.2f} s  {scenario.name}: {seen['exit']} {outcome}")
    return {"scenario": asdict(scenario), "seen": seen}


def record(program: Program, release: Release, scratch: Path) -> None:
    inputs = scratch / "inputs"
    make_inputs(program, inputs, scratch / "beginnings")
    commands = [
        record_command(program, scenario, inputs, scratch / f"command-{index}")
        for index, scenario in enumerate(scenarios.everything(inputs))
    ]
    everything = {
        "maths": maths_fingerprint(),
        "names": public_names(program),
        "library": release.call_library(program, inputs, scratch / "library"),
        "commands": commands,
    }
    text = json.dumps(everything, ensure_ascii=False, separators=(",", ":"))
    (release.folder / "record.json.xz").write_bytes(lzma.compress(text.encode()))
    plain = ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner"]
    archive = release.folder / "inputs.tar.xz"
    subprocess.run(["tar", *plain, "-cJf", archive, "-C", inputs, "."], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    path = parser.parse_args().program.resolve()
    release = Release(RELEASES / output_of(path, "--version").split()[-1])
    if not (release.folder / "caller.c").exists():
        sys.exit(f"first write {release.folder}/caller.c, which calls each public function")
    shutil.copy(path.parents[1] / "include/orchestrate.h", release.folder)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        record(Program(path, scratch / "cache"), release, scratch)


if __name__ == "__main__":
    main()
