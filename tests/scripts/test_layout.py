""".ci/layout.py passes a sound tree, and names each breach that is planted in it."""

import subprocess
import sys
from pathlib import Path

import pytest

LAYOUT = Path(__file__).resolve().parents[2] / ".ci/layout.py"
SOUND = {
    "physics/flow/model.h": '#include "orchestrator/boxes/grid.h"\nstruct flow {',
    "orchestrator/boxes/grid.h": "struct grid {",
    "orchestrator/lanes/lane.h": '#include "orchestrator/boxes/grid.h"\nstruct grid;',
    "numerics/targets/wide.h": "struct pair {",
    "numerics/targets/narrow.h": "struct pair {",
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    done = subprocess.run([sys.executable, LAYOUT, root], capture_output=True, text=True)
    return done.returncode, done.stdout


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("orchestrator/boxes/new.c", '#include "orchestrator/lanes/lane.h"', "include one another"),
        ("orchestrator/run/new.c", '#include "physics/flow/model.h"', "from a folder above it"),
        ("orchestrator/run/new.c", "double Viscosity;", "the core knows no physics"),
        ("physics/flow/new.c", '#include "orchestrator/lanes/lane.h"', "may not include"),
        ("commands/new.c", "static struct grid {", "struct grid is defined in commands/new.c and"),
        ("commands/new.c", "struct pair {", "and in numerics/targets/"),
    ],
    ids=["cycle", "upward", "word", "private", "tag", "tag of the targets"],
)
def test_a_breach_fails(tmp_path, name, text, complaint):
    status, output = check(tmp_path, SOUND | {name: text})
    assert status == 1 and complaint in output
