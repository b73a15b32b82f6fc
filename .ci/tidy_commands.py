#!/usr/bin/python3
"""Copies a compilation database with one command for each of the project's C files, and lists them.

A kernel file is compiled for every tier and target, but its text is the same for all.
"""

import json
import sys
from pathlib import Path

PREFERRED = ("-DDIALECT_TIER_F64", "-DDIALECT_TARGET_SCALAR")


def preference(entry: dict[str, str]) -> int:
    return sum(flag in entry["command"].split() for flag in PREFERRED)


def main(source: Path, target: Path) -> None:
    chosen = {}
    for entry in sorted(json.loads(source.read_text()), key=preference):
        build = Path(entry["directory"]).resolve()
        file = (build / entry["file"]).resolve()
        if file.suffix == ".c" and not file.is_relative_to(build):
            chosen[file] = entry
    target.write_text(json.dumps(list(chosen.values()), indent=1))
    print(*sorted(chosen), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
