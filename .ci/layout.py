#!/usr/bin/env python3
"""Holds the source to its layout, which docs/architecture.md describes. Lists what breaks it.

usage: layout.py [ROOT]
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each includes only from those after it.
FOLDERS = [
    "commands",
    "report",
    "physics",
    "orchestrator",
    "policies",
    "devices",
    "numerics",
    "support",
    "include",
]
# Of these users, all that they may include from that folder.
NARROWED = [
    ("physics/", "orchestrator/", ("orchestrator/boxes/",)),
    ("report/", "physics/", ()),
    ("commands/cli/", "", ("commands/cli/", "include/")),
]
PHYSICS_WORDS = r"viscos|drag|strouhal|permeab|fluid|velocit|pressure|\blbm|\bfvm|\bflow"
# Where a pattern may not stand, and why.
FORBIDDEN = [
    (("orchestrator", "report", "policies"), PHYSICS_WORDS, "the core knows no physics"),
    (
        ("commands", "report", "physics", "orchestrator", "policies"),
        r"\b(?-i:DEVICE_(CPU|CUDA))\b|\bdevice_kind\b",
        "only devices/ knows the kinds of device",
    ),
    (tuple(FOLDERS), r"strstr\([^,]*(->|\.)message", "code does not branch on a message's text"),
]
# A kernel includes just one of these files, and each defines the same names.
ALTERNATIVES = "numerics/targets/"


def sources(root: Path, folders: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for folder in folders:
        for path in sorted((root / folder).rglob("*.[ch]")):
            yield str(path.relative_to(root)), path.read_text()


def includes(root: Path) -> Iterator[tuple[str, str]]:
    """Each file with each of the project's files that it includes."""
    for name, text in sources(root, tuple(FOLDERS)):
        for included in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.MULTILINE):
            for base in (root, (root / name).parent):
                if (base / included).is_file():
                    yield name, str((base / included).resolve().relative_to(root))
                    break


def breaches_of_order(root: Path) -> Iterator[str]:
    for name, included in includes(root):
        own, other = name.split("/")[0], included.split("/")[0]
        if other not in [*FOLDERS[FOLDERS.index(own) :], "meson"]:  # what the build generates
            yield f"{name} includes {included}, from a folder above it"
        for user, folder, allowed in NARROWED:
            concerned = name.startswith(user) and included.startswith(folder)
            if concerned and not included.startswith(allowed):
                yield f"{name} may not include {included}"


def cycles(root: Path) -> Iterator[str]:
    """Between any two folders. The files directly in a folder count apart from its subfolders."""
    graph: dict[str, set[str]] = {}
    for name, included in includes(root):
        own, other = str(Path(name).parent), str(Path(included).parent)
        if own != other:
            graph.setdefault(own, set()).add(other)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "these folders include one another: " + " <- ".join(error.args[1])


def forbidden_words(root: Path) -> Iterator[str]:
    for folders, pattern, reason in FORBIDDEN:
        for name, text in sources(root, folders):
            for number, line in enumerate(text.splitlines(), 1):
                if found := re.search(pattern, line, re.IGNORECASE):
                    yield f'{name}:{number}: "{found[0]}": {reason}'


def repeated_tags(root: Path) -> Iterator[str]:
    """A struct's tag names one thing in the whole product."""
    places: dict[str, list[str]] = {}
    for name, text in sources(root, tuple(FOLDERS)):
        place = ALTERNATIVES if name.startswith(ALTERNATIVES) else name
        for tag in re.findall(r"\bstruct (\w+) \{", text):
            if place not in places.setdefault(tag, []):
                places[tag].append(place)
    for tag, names in places.items():
        if len(names) > 1:
            yield f"struct {tag} is defined in " + " and in ".join(names)


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent).resolve()
    checks = breaches_of_order, cycles, forbidden_words, repeated_tags
    breaches = [breach for check in checks for breach in check(root)]
    print(*breaches, sep="\n", end="\n" if breaches else "")
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main())
