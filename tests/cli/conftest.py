"""End-to-end tests: they run the program as a user would, and read what it leaves."""

import csv
import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ORCHESTRATE_BUILD_DIR", ROOT / "build")).resolve()
SIMULATOR = BUILD / "tests/gpusim"
MPIRUN = shlex.split("""
    mpirun --allow-run-as-root --oversubscribe --quiet --stdin none --bind-to none
    --host localhost:8 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo
    --mca btl_vader_single_copy_mechanism none --mca odls_base_sigkill_timeout 0
""")

long_runs = pytest.mark.skipif("SANITIZED" in os.environ, reason="too slow under a sanitiser")


@dataclass
class Outcome:
    status: int
    report: dict
    stdout: str
    stderr: str

    def __getitem__(self, path):
        value = self.report
        for key in path.split("."):
            value = value[int(key)] if isinstance(value, list) else value[key]
        return value

    @property
    def folder(self):
        return Path(self["folder"])

    @property
    def events(self):
        return self["validation.events"]

    def rows(self, name):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))


class Program:
    def __init__(self, scratch, cache):
        self.scratch = scratch
        self.launcher = []
        # A machine's real cards take no part: these tests choose their devices.
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(cache), "CUDA_VISIBLE_DEVICES": ""}
        self.environment["OCL_ICD_VENDORS"] = os.devnull

    def use_opencl(self, quirks=""):
        """The drivers in OCL_ICD_VENDORS, with the quirks of tests/opencl/quirks.c."""
        self.environment.update(
            OCL_ICD_VENDORS=os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"),
            OPENCL_LAYERS=str(BUILD / "tests/opencl/quirks.so"),
            OPENCL_QUIRKS=quirks,
        )

    def simulate(self, cards="rtx3090,titanv", faults=""):
        if not (SIMULATOR / "libcuda.so.1").exists():
            pytest.skip("this build has no CUDA")
        self.environment.pop("CUDA_VISIBLE_DEVICES", None)
        self.environment.update(
            LD_LIBRARY_PATH=str(SIMULATOR), GPUSIM_CARDS=cards, GPUSIM_FAULTS=faults
        )

    def spread(self, ranks):
        """Later runs are on so many MPI ranks, which keep to shared memory and loopback."""
        if ranks > 1 and not (BUILD / "devices/ranks/mpi/orchestrate-mpi.so").exists():
            pytest.skip("this build has no MPI")
        self.launcher = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
        # Open MPI leaks at exit.
        self.environment["LSAN_OPTIONS"] = f"detect_leaks={int(ranks == 1)}"

    def command(self, case, options="", **overrides):
        """`case` is a file or its text; `time__steps=2` stands for `--set time.steps=2`."""
        if isinstance(case, str):
            (self.scratch / "case.cfg").write_text(case)
            case = self.scratch / "case.cfg"
        options = options.split() if isinstance(options, str) else options
        words = [*self.launcher, str(BUILD / "orchestrate"), *options]
        for key, value in overrides.items():
            words += ["--set", f"{key.replace('__', '.')}={value}"]
        return [*words, str(case)] if case else words

    def start(self, *arguments, **overrides):
        return subprocess.Popen(
            self.command(*arguments, **overrides),
            cwd=self.scratch,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, process, expect=0):
        try:
            stdout, stderr = process.communicate(timeout=240)
        finally:
            process.kill()
        assert expect is None or process.returncode == expect, stderr
        return self.outcome(process, stdout, stderr)

    def outcome(self, process, stdout, stderr):
        report = json.loads(stdout) if "--json" in process.args else {}
        if "folder" in report:
            report["folder"] = str(self.scratch / report["folder"])
        return Outcome(process.returncode, report, stdout, stderr)

    def text(self, case, options="", expect=0, **overrides):
        return self.finish(self.start(case, options, **overrides), expect)

    def __call__(self, case, options="", expect=0, **overrides):
        return self.text(case, options + " --json", expect, **overrides)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """OpenCL's tests may keep their compiled kernels in one that lasts."""
    return os.environ.get("OPENCL_TEST_CACHE") or tmp_path_factory.mktemp("cache")


@pytest.fixture
def run(tmp_path, cache):
    return Program(tmp_path, cache)
