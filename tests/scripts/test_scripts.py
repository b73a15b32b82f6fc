"""scripts/run and scripts/test, around a toy project that builds in a moment."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"

PROJECT = """
project('toy', 'c')
executable('orchestrate', 'main.c')
executable('orchestrate-probe', 'main.c')
extra = executable('extra', 'main.c', build_by_default: false)
test('good', extra)
test('bad', extra, args: 'fail')
"""

PROGRAM = """
#include <stdio.h>
#include <unistd.h>
int main(int count, char **arguments)
{
    char folder[4096];
    printf("%s|%s", getcwd(folder, sizeof folder), arguments[count - 1]);
    return count - 1;
}
"""


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("ORCHESTRATE_BUILD_DIR", "ORCHESTRATE_MESON_OPTIONS"):
        monkeypatch.delenv(name, raising=False)
    # No test may install anything, whatever this machine lacks.
    tools = tmp_path / "tools"
    tools.mkdir()
    for name, body in {"apt-get": f'echo "$@" >>"{tmp_path}/asked"', "sudo": 'exec "$@"'}.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    root = tmp_path / "a checkout"
    shutil.copytree(SCRIPTS, root / "scripts")
    (root / "meson.build").write_text(PROJECT)
    (root / "main.c").write_text(PROGRAM)
    return root


def start(*command):
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process):
    output, errors = process.communicate(timeout=100)
    return process.returncode, output, errors


def test_run_builds_once_and_then_stays_out_of_the_way(checkout):
    both = [start(checkout / "scripts/run", "a", "b c") for _ in range(2)]
    results = [finish(process) for process in both]
    assert [result[:2] for result in results] == [(2, f"{Path.cwd()}|b c")] * 2
    assert sorted("CPU-only" in result[2] for result in results) == [False, True]
    assert (checkout / "build/orchestrate-probe").exists()
    assert not (checkout / "build/extra").exists()
    assert finish(start(checkout / "scripts/run", "x")) == (1, f"{Path.cwd()}|x", "")

    moved = checkout.rename("moved").resolve()
    (moved / "main.c").write_text("broken")
    status, output, errors = finish(start(moved / "scripts/run"))
    assert (status, output) == (4, "")
    assert "broken" in errors and "the build failed" in errors


def test_the_count_comes_last_and_missing_packages_are_named(checkout, monkeypatch):
    monkeypatch.setenv("ORCHESTRATE_BUILD_DIR", "elsewhere")
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(checkout))
    status, output, errors = finish(start(checkout / "scripts/test"))
    assert status != 0
    assert output.splitlines()[-1] == "1 passed, 1 failed"
    assert (checkout / "elsewhere/extra").exists()
    assert "libhwloc-dev" in errors
    assert "libhwloc-dev" in Path("asked").read_text()


def test_a_folder_takes_a_sanitiser_later(checkout, monkeypatch):
    finish(start(checkout / "scripts/run"))
    monkeypatch.setenv("ORCHESTRATE_MESON_OPTIONS", "-Db_sanitize=undefined")
    finish(start(checkout / "scripts/run"))
    assert "-fsanitize=undefined" in (checkout / "build/build.ninja").read_text()
