"""The commands from Python: cases, options, reports, signals and threads."""

import ctypes
import json
import os
import re
import runpy
import signal
import threading
from pathlib import Path

import h5py
import numpy as np
import orchestrate
import pytest
from conftest import NATIVE, ROOT, output
from orchestrate import _structs

CAVITY = ROOT / "examples/cavity.cfg"
NAME = '=a "b" \\n, <é>'
BOX = {
    "domain": {"size": np.array([2.0, 1.0]), "cells": (np.int64(40), 20)},
    "fluid": {"viscosity": 0.05, "force": ["0.1*sin(2*pi*y)", 0], "density": None},
    "bodies": [{"name": NAME, "shape": "sphere", "center": [1, 0.3], "radius": 0.2}],
    "reference": {"velocity": 1.0, "length": 1.0},
    "time": {"steps": 60},
}


def test_the_structs_are_the_headers():
    lines, expected = [], []
    for struct in vars(_structs).values():
        if isinstance(struct, type) and struct.__name__.startswith("orch_"):
            lines.append(f"sizeof({struct.__name__})")
            expected.append(ctypes.sizeof(struct))
            for name, _ in struct._fields_:
                lines += [f"offsetof({struct.__name__}, {name})"]
                lines += [f"sizeof((({struct.__name__} *)0)->{name})"]
                expected += [getattr(struct, name).offset, getattr(struct, name).size]
    prints = "".join(f'printf("%zu ", {line});' for line in lines)
    headers = "".join(
        f"#include <{h}.h>\n" for h in ("stdio", "orchestrate/model", "orchestrate/products")
    )
    Path("sizes.c").write_text(f"{headers}int main(void) {{ {prints} }}")
    output("cc", f"-I{ROOT}/include", "sizes.c")
    found = map(int, output("./a.out").split())
    assert dict(zip(lines, found, strict=True)) == dict(zip(lines, expected, strict=True))


def test_a_run_is_the_programs():
    report = orchestrate.run(CAVITY, policy="split", out="a", set={"time.steps": 200})
    options = ["--json", "--policy", "split", "--set", "time.steps=200"]
    program = json.loads(output(NATIVE / "bin/orchestrate", *options, CAVITY))
    assert report["state_hash"] == program["state_hash"] and report.status == 0
    assert (
        dict(report) == json.loads(Path("a/report.json").read_text()) == dict(orchestrate.load("a"))
    )
    assert "Validated." in str(report) and "&lt;html" in report._repr_html_()
    assert report.series["step"][-1] == 200
    assert report.series["kinetic_energy"][-1] == report["results"]["kinetic_energy"]

    os.chdir("/")
    fields = report.fields()
    with h5py.File(next(report.folder.glob("fields/*"))) as file:
        assert np.array_equal(fields["velocity"], file["VTKHDF/PointData/velocity"][0])
    assert fields["velocity"].shape == (64, 64, 3) and not fields["solid"].any()
    with pytest.raises(orchestrate.InputError, match=r"at the steps \[200\]"):
        report.fields(7)
    orchestrate.run(CAVITY, steps=4, out=report.folder, force=True)
    with pytest.raises(orchestrate.InputError, match="another run has written"):
        report.fields()


def test_a_damaged_field_file_is_named():
    report = orchestrate.run(CAVITY, steps=4, policy="single")
    file = next(report.folder.glob("fields/*"))
    os.truncate(file, file.stat().st_size // 2)
    with pytest.raises(orchestrate.InputError, match="damaged"):
        report.fields()


def test_a_dict_is_a_case_and_its_text_stays_text():
    report = orchestrate.run(BOX, tiers=["f32", "f64"], quiet=True)
    assert report["results"]["bodies"][0]["name"] == NAME
    assert set(report.table("bodies")["body"]) == {NAME}
    again = orchestrate.run(report.folder / "case.resolved.cfg", tiers="f32,f64", quiet=True)
    assert again["state_hash"] == report["state_hash"]


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        (BOX | {"flud": {}}, {}, '^(?!case.cfg).*did you mean "fluid"'),
        (BOX | {"time.steps": 3}, {}, "keys with dots are for `set`"),
        (BOX, {"set": {"fluid.viscosity": float("nan")}}, "fluid.viscosity is nan"),
        (BOX, {"polcy": "split"}, "no option 'polcy'; it takes policy"),
        (BOX, {"threads": 0}, "from 1 to 4096"),
        (BOX, {"max_time": "10:00"}, "H:MM:SS"),
        (BOX, {"force": "no"}, "True or False"),
        (BOX, {"out": "a\0b"}, "NUL"),
        ("absent.cfg", {}, "absent.cfg"),
        (orchestrate.Model, {}, "an instance of a Model"),
    ],
)
def test_bad_input_raises(case, options, message):
    with pytest.raises(orchestrate.InputError, match=message):
        orchestrate.run(case, **options)
    assert not list(Path().glob("runs/*"))


def test_a_failed_check_and_an_unstable_run_return():
    stop = {"validate.on_failure": "stop"}
    failed = orchestrate.run(CAVITY, steps=50, set=stop, inject="step=5,cell=3:3,bit=20")
    assert (failed.status, failed["status"]) == (1, "failed")
    wild = {"fluid.force": [1e5, 0], "fluid.viscosity": 1e-4}
    unstable = orchestrate.run(BOX, steps=2000, set=wild, quiet=True)
    assert (unstable.status, unstable["status"]) == (3, "unstable")


def test_a_failed_disk_raises():
    def remove(progress):
        output("rm", "-rf", "gone")

    with pytest.raises(orchestrate.DeviceError, match="was removed"):
        orchestrate.run(CAVITY, steps=10**8, out="gone", progress=remove, quiet=True)


def test_ctrl_c_leaves_a_checkpoint_and_other_threads_run_meanwhile():
    begun, ticks = threading.Event(), []

    def interrupt():
        begun.wait()
        ticks.extend(range(1000))
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job has none
    threading.Thread(target=interrupt).start()
    options = {"policy": "single", "set": {"output.every": 50}}
    with pytest.raises(KeyboardInterrupt):
        orchestrate.run(CAVITY, steps=10**8, out="a", progress=lambda _: begun.set(), **options)
    stopped = orchestrate.load("a")
    assert stopped["status"] == "interrupted" and len(ticks) == 1000
    end = stopped["steps"] + 10
    resumed = orchestrate.run(CAVITY, steps=end, out="a", resume=True, **options)
    assert resumed["resumed_from"] == end - 10
    assert resumed["state_hash"] == orchestrate.run(CAVITY, steps=end, **options)["state_hash"]


def test_progress_can_stop_a_run_and_warnings_are_pythons():
    seen = []
    with pytest.warns(orchestrate.RunWarning, match="average_from"):
        report = orchestrate.run(
            CAVITY,
            steps=10**8,
            set={"output.average_from": 1e30},
            progress=lambda progress: seen.append(progress) or False,
        )
    assert report["status"] == "interrupted" and 0 < seen[0].step < seen[0].steps == 10**8


def test_the_other_commands():
    machine = ROOT / "examples/machines/rtx3090-titanv.json"
    assert orchestrate.devices()["devices"][-1]["id"] == "cpu"
    plan = orchestrate.plan(BOX, policy="split", machine=machine, quiet=True)
    assert plan["lanes"][0]["tier"] == "df64"
    assert {route["workload"] for route in orchestrate.routes()["routes"]} == {"lbm", "fvm"}
    assert "MLUPS" in str(orchestrate.bench_solver(BOX, tiers="f32", quiet=True))


def test_the_sweep(capsys):
    runpy.run_path(str(ROOT / "examples/python/sweep.py"))
    assert capsys.readouterr().out.count("Validated") == 3


def test_the_manuals_blocks():
    Path("examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    for block in blocks:
        exec(block, {})
    assert len(blocks) == 3 and len(blocks[1].splitlines()) < 30
