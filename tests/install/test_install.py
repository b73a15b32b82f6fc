"""The installed files, used from a prefix that has been moved."""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ORCHESTRATE_BUILD_DIR", ROOT / "build")).resolve()
EXAMPLES = ROOT / "examples"
STRICT = ["-std=c11", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror"]


def output(*command, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "staged")
    (program,) = folder.rglob("bin/orchestrate")
    return program.parents[1].rename(folder / "moved")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture
def helper_used(prefix, tmp_path):
    """A file that the installed helper leaves; the build folder's would serve as well."""
    helper, mark = prefix / "libexec/orchestrate-probe", tmp_path / "helper-used"
    real = helper.rename(tmp_path / "real-helper")
    helper.write_text(f'#!/bin/sh\n: >"{mark}"\nexec "{real}" "$@"\n')
    helper.chmod(0o755)
    yield mark
    real.replace(helper)


def pkg_config(prefix, *options):
    (file,) = prefix.rglob("orchestrate.pc")
    return shlex.split(output("pkg-config", *options, "orchestrate", PKG_CONFIG_PATH=file.parent))


def test_the_program_runs_through_a_link(prefix, helper_used):
    Path("link").symlink_to(prefix / "bin/orchestrate")
    policy = prefix / "share/orchestrate/policies/split.cfg"
    summary = output("./link", "--policy", policy, "--set=time.steps=40", EXAMPLES / "cavity.cfg")
    assert "Validated" in summary
    assert helper_used.exists()


def test_the_library_exports_its_header_and_nothing_else(prefix):
    (library,) = prefix.rglob("liborchestrate.so")
    exported = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = re.findall(r"ORCH_API .*?(orch_\w+)\(", headers)
    assert "orch_run" in declared
    assert sorted([*exported.split(), "orch_define_model"]) == sorted(declared)  # a user's


def test_a_program_routes_runs_and_cancels_through_the_library(prefix, helper_used):
    flags = pkg_config(prefix, "--cflags", "--libs")
    output("cc", *STRICT, EXAMPLES / "library/run_case.c", *flags, "-o", "run_case")
    (libraries,) = pkg_config(prefix, "--variable=libdir")
    printed = output("./run_case", EXAMPLES / "cavity.cfg", "100", LD_LIBRARY_PATH=libraries)
    assert printed.startswith("route: lbm on cpu in f64\n")
    steps, folder = re.findall(r"interrupted after (\d+) steps; results in (.*)", printed)[0]
    assert int(steps) >= 100
    assert (Path(folder) / "checkpoint.h5").exists()
    assert helper_used.exists()


def test_df64_in_c(prefix):
    flags = pkg_config(prefix, "--cflags")
    output("cc", *STRICT, EXAMPLES / "library/df64_sum.c", *flags, "-lm", "-o", "df64_sum")
    sums = {name: float(value) for name, value in map(str.split, output("./df64_sum").splitlines())}
    harmonic = 14.392726722865724
    assert abs(sums["df64"] - harmonic) < 1e-10 < 1e-2 < abs(sums["float"] - harmonic)


@pytest.mark.skipif(not os.environ.get("NVCC"), reason="this build has no CUDA")
def test_df64_in_cuda_builds_without_fp64(prefix):
    source, flags = EXAMPLES / "library/df64_axpy.cu", pkg_config(prefix, "--cflags")
    output(os.environ["NVCC"], "--keep", "-c", source, *flags)
    (ptx,) = (path.read_text() for path in Path().glob("*.ptx"))
    assert "fma.rn.f32" in ptx
    assert ".f64" not in ptx


def test_the_man_page_has_every_option(prefix):
    options = re.findall(r"^  (--\S+)", output(prefix / "bin/orchestrate", "--help"), re.MULTILINE)
    page = (prefix / "share/man/man1/orchestrate.1").read_text().replace("\\-", "-")
    assert set(re.findall(r"--[a-z-]+", page)) == set(options)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["se"], ["selftest"]),
        (["--re"], ["--resume", "--recalibrate"]),
        (["--policy", "=", "sp"], ["split"]),
        (["--tiers", "f32,d"], ["f32,df64"]),
        (["bench", "l"], ["link"]),
        (["plan", "my"], ["my case.cfg"]),
    ],
)
def test_completion(prefix, words, offered):
    for name in ("my case.cfg", "my notes.txt"):
        Path(name).touch()
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _orchestrate "$1"
        printf '%s\\n' "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/orchestrate"
    printed = output("bash", "-c", script, completion, prefix / "bin/orchestrate", *words)
    assert printed.splitlines() == offered


def test_the_manuals_model_builds_and_gives_the_exact_heat(prefix):
    commands, shown = re.findall(
        r"```(?:sh)?\n(.*?)```", (ROOT / "docs/models.md").read_text(), re.DOTALL
    )[:2]
    for name in ("rod.c", "rod.cfg"):
        shutil.copy(EXAMPLES / "library" / name, name)
    (file,) = prefix.rglob("orchestrate.pc")
    (libraries,) = pkg_config(prefix, "--variable=libdir")
    printed = output("sh", "-ec", commands, PKG_CONFIG_PATH=file.parent, LD_LIBRARY_PATH=libraries)
    assert "Validated." in printed
    excerpt = r"(?:.*\n)+".join(map(re.escape, shown.split("...\n")))
    assert re.search(f"^{excerpt}", printed, re.MULTILINE), printed

    exact = 100 / 50 / math.tan(math.pi / 100) * (1 - math.sin(math.pi / 100) ** 2) ** 1000
    report = json.loads(Path("runs/rod-002/report.json").read_text())
    real = -math.log10(abs(report["results"]["heat"] / exact - 1))
    assert report["noise"]["result_digits"]["heat"] == pytest.approx(min(real, 7.2247), abs=1e-3)
    assert len(Path("rod.c").read_text().splitlines()) < 150


@pytest.mark.parametrize(
    "compiler", [["cc", *STRICT, "-x", "c"], ["c++", *STRICT[1:], "-x", "c++"]]
)
def test_each_header_stands_alone(prefix, compiler):
    for name in ("description", "kernels", "model", "products", "results", "settings", "types"):
        output(*compiler, "-fsyntax-only", prefix / f"include/orchestrate/{name}.h")
