"""Version 0.1.0 kept the whole pressure in LBM's state. statics.tar.xz has two of its folders,
stopped at step 57, and beside each the time step and the probes that it reached at step 60."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import pytest
from release import HERE, RELEASES

BUILD = Path(os.environ.get("ORCHESTRATE_BUILD_DIR", HERE.parents[1] / "build")).resolve()


@pytest.fixture
def place(tmp_path):
    subprocess.run(["tar", "-xf", RELEASES / "0.1.0/statics.tar.xz", "-C", tmp_path], check=True)
    return tmp_path / "statics"


def resume(place, name, steps):
    command = [
        str(BUILD / "orchestrate"),
        "--out",
        name,
        "--resume",
        "--set",
        f"time.steps={steps}",
    ]
    environment = {**os.environ, "XDG_CACHE_HOME": str(place), "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([*command, f"{name}.cfg"], cwd=place, env=environment, check=True)
    return json.loads((place / name / "report.json").read_text())


@pytest.mark.parametrize("name", ["slow", "heavy"])
def test_the_flow_goes_on_where_it_was(place, name):
    released = json.loads((place / f"{name}.json").read_text())
    resume(place, name, 58)
    with h5py.File(place / name / "checkpoint.h5") as checkpoint:
        assert checkpoint.attrs["revision"] == 1
    report = resume(place, name, 60)
    assert (report["resumed_from"], report["dt"]) == (58, released["dt"])
    pairs = list(zip(released["probes"], report["results"]["probes"], strict=True))
    if name == "slow":  # 0.1.0's outlet still held this viscous duct back, to 0.6
        assert pairs.pop(0)[1]["velocity"][0] == pytest.approx(1, abs=0.03)
    for old, new in pairs:
        assert new["velocity"] == pytest.approx(old["velocity"], abs=1e-3)
        assert new["pressure"] == pytest.approx(old["pressure"], abs=3e-3)


def test_a_mirrored_lane_is_migrated_as_its_own_image(place):
    report = resume(place, "heavy", 200)
    assert abs(report["results"]["mass_drift"]) < 1e-12
    assert report["verdict"]["headline"] == "Rounding"
