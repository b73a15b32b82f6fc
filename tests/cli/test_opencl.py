"""A real OpenCL driver gives the bits of the CPU and of a CUDA card, and takes every role.

Each kernel takes the driver a second or two, so every tier is tried only if OPENCL_ALL is set."""

import os

import pytest
from cases import FULL, MOVING, SMALL_DUCT, SOLVERS, TIERS, WAKE, essence
from test_particles import LIQUID
from test_stokes import SPHERE

CASES: dict[str, tuple] = {
    "wake": (WAKE, {}, TIERS, "f32"),
    "sparse": (SMALL_DUCT, {"lbm__storage": "sparse"}, TIERS, "f16s"),
    "cumulant": (SMALL_DUCT, {"lbm__collision": "cumulant"}, TIERS, None),
    "dense": (SMALL_DUCT, {}, TIERS, None),
    "fvm": (SMALL_DUCT, SOLVERS["fvm"], TIERS[1:], "f64"),
    "coupled": (MOVING, {}, TIERS, "f32"),
    "md": (LIQUID, {"time__steps": 30}, TIERS[1:], None),
}
TRIED = [
    (name, tier)
    for name, (_, _, tiers, usual) in CASES.items()
    for tier in tiers
    if tier == usual or "OPENCL_ALL" in os.environ
]


@pytest.fixture(autouse=True)
def driver(run):
    run.use_opencl()


@pytest.mark.parametrize(("name", "tier"), TRIED)
def test_one_hash_on_every_device(run, name, tier):
    case, keys = CASES[name][:2]
    run.simulate()
    cpu, opencl, cuda = (
        run(case, f"--policy single --tiers {tier} --devices {device}", **keys)
        for device in ("cpu", "opencl:0", "cuda:0")
    )
    assert opencl["lanes.0.device"] == "opencl:0" and opencl["portable_bits"]
    assert essence(opencl) == essence(cpu) == essence(cuda)


def test_stokes_resistance(run):
    outcome = run(SPHERE, "--policy split --tiers df64,f64 --devices opencl:0,cpu")
    assert outcome["status"] == "ok"
    assert outcome["results.bodies.0.drag.0"] == pytest.approx(56.55, rel=0.01)


@pytest.mark.parametrize("devices", ["opencl:0,cuda:1", "cuda:0,opencl:0"])
@pytest.mark.parametrize("policy", ["split --tiers f32,f64", "redundant --tiers f32,f32"])
def test_a_flip_on_either_card_is_healed(run, policy, devices):
    run.simulate()
    options = f"--policy {policy} --devices {devices}"
    clean = run(WAKE, options, **FULL)
    healed = run(WAKE, f"{options} --inject step=57,lane=0,cell=30:15,bit=22", **FULL)
    assert (clean["status"], healed["status"]) == ("ok", "recovered")
    assert healed["state_hash"] == clean["state_hash"]


def test_slabs_on_two_makers_cards(run):
    run.simulate()
    options = "--policy share --tiers f32 --devices cuda:0,opencl:0"
    whole = run(WAKE, "--policy single --tiers f32 --devices cpu")
    shared = run(WAKE, f"{options} --inject step=57,lane=0,cell=30:15,bit=22", **FULL)
    assert {"cuda:0", "opencl:0"} <= {lane["device"] for lane in shared["lanes"]}
    assert shared["status"] == "recovered" and shared["state_hash"] == whole["state_hash"]


def test_a_processor_is_listed_but_gets_no_role(run):
    listed = run.text(None, "devices --json")
    assert listed["devices.0.id"] == "opencl:0" and listed["devices.0.named_only"]
    assert all(tier["ok"] for tier in listed["devices.0.tiers"].values())
    (run.scratch / "machine.json").write_text(listed.stdout)
    for options in ("plan --policy split", "plan --policy split --machine machine.json"):
        assert "opencl" not in run.text(WAKE, options).stdout


def test_a_second_start_compiles_nothing(run):
    options = "--policy single --tiers f32 --devices opencl:0"
    first = run(WAKE, options)
    run.use_opencl("cached")
    assert run(WAKE, options)["state_hash"] == first["state_hash"]
