"""A release's folder: what it read, the commands that it ran, and what came of them."""

import hashlib
import json
import lzma
import math
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from observe import PATIENCE, Program, Scenario, Tree, prepare

HERE = Path(__file__).resolve().parent
RELEASES = HERE / "releases"
LIBRARY = "meson/install/liborchestrate.so"


@dataclass
class Release:
    folder: Path

    @cached_property
    def record(self) -> Tree:
        return json.loads(lzma.decompress((self.folder / "record.json.xz").read_bytes()))

    def scenarios(self) -> list[tuple[Scenario, Tree]]:
        return [(Scenario(**entry["scenario"]), entry["seen"]) for entry in self.record["commands"]]

    def unpack_inputs(self, inputs: Path) -> None:
        subprocess.run(["tar", "-xf", self.folder / "inputs.tar.xz", "-C", inputs], check=True)

    def call_library(self, program: Program, inputs: Path, place: Path) -> Tree:
        """What caller.c prints, built against this release's header and that program's library."""
        prepare(place, inputs)
        library = program.path.parent / LIBRARY
        compiler = shlex.split(os.environ.get("CALLER_COMPILER", "cc"))
        sources = [self.folder / "caller.c", library, f"-Wl,-rpath,{library.parent}"]
        subprocess.run([*compiler, *map(str, sources), "-o", place / "caller"], check=True)
        done = subprocess.run(
            [place / "caller"],
            cwd=place,
            env=program.environment(),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        printed = dict(line.split(": ", 1) for line in done.stdout.splitlines())
        return {"exit": done.returncode, "complaints": done.stderr, "printed": printed}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def public_names(program: Program) -> Tree:
    """The library's symbols and file name, and the flags that --help lists."""
    library = program.path.parent / LIBRARY
    names = {
        "symbols": re.findall(r" T (\w+)", output_of("nm", "-D", "--defined-only", library)),
        "soname": re.findall(r"SONAME +(\S+)", output_of("objdump", "-p", library)),
        "flags": re.findall(r"^ +(--[\w-]+)", output_of(program.path, "--help"), re.MULTILINE),
    }
    return {kind: dict.fromkeys(found, "present") for kind, found in names.items()}


def maths_fingerprint() -> str:
    """Of the C library's functions, which formulas use, and whose last bits it does not promise."""
    functions = (math.sin, math.cos, math.exp, math.log, math.log10, lambda x: x**0.37)
    values = [function(index / 997) for function in functions for index in range(1, 20000)]
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
