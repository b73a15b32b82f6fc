"""The package, put together from the build as pip would do it."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ORCHESTRATE_BUILD_DIR", ROOT / "build")).resolve()
SITE = Path(tempfile.mkdtemp())
NATIVE = SITE / "orchestrate/native"

atexit.register(shutil.rmtree, SITE)
shutil.copytree(ROOT / "python/orchestrate", SITE / "orchestrate")
subprocess.run(
    ["meson", "install", "-C", BUILD, "--quiet", "--no-rebuild", "--destdir", SITE / "staged"],
    check=True,
)
next(SITE.rglob("bin/orchestrate")).parents[1].rename(NATIVE)
if not (NATIVE / "lib/liborchestrate.so.0").exists():
    (NATIVE / "lib").mkdir(exist_ok=True)
    (NATIVE / "lib/liborchestrate.so.0").symlink_to(next(NATIVE.rglob("liborchestrate.so.0")))
sys.path[:0] = [str(SITE), str(ROOT / "examples/python")]
os.environ.update(XDG_CACHE_HOME=str(SITE / "cache"), CUDA_VISIBLE_DEVICES="")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def environment(cards=None):
    """For a process of its own, which may have simulated cards."""
    variables = {**os.environ, "PYTHONPATH": f"{SITE}:{Path(__file__).parent}"}
    if cards:
        if not (BUILD / "tests/gpusim/libcuda.so.1").exists():
            pytest.skip("this build has no CUDA")
        del variables["CUDA_VISIBLE_DEVICES"]
        variables.update(LD_LIBRARY_PATH=str(BUILD / "tests/gpusim"), GPUSIM_CARDS=cards)
    return variables


def output(*command, cards=None, expect=0, **variables):
    done = subprocess.run(
        command, env=environment(cards) | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout if expect == 0 else done.stderr
