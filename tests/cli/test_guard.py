"""The guard heals a flip of any bit, at any step, in any checked mode."""

import filecmp

import pytest
from cases import CAVITY, LIGHT, SOLVERS, WAKE, essence
from conftest import long_runs
from guard_campaign import try_clean_runs, try_flips

F32 = "--tiers f32"
SHORT = {"time__steps": 24, "output__every": 8, "validate__window": 4}

# The windows alone let this flip through, and the lift was 3% off.
SHEDDING = """
domain = { size = [1.1, 0.41]; cells = [110, 41]; };
fluid = { viscosity = 0.001; density = 1; };
reference = { velocity = 1; length = 0.1; };
boundaries = {
  x_min = { type = "inlet"; velocity = ["6*y*(0.41-y)/0.41^2", "0"]; ramp = 0.5; };
  x_max = "outlet";
  y = "wall";
};
bodies = ({ shape = "cylinder"; center = [0.2, 0.2]; radius = 0.05; });
lbm = { velocity = 0.08; collision = "regularized"; };
time = { end = 6; };
"""


def assert_healed(healed, clean, devices):
    assert essence(healed) == essence(clean) and healed["status"] == "recovered"
    assert [(event["kind"], event["device"]) for event in healed.events] == [
        ("transient", device) for device in devices
    ]
    assert healed["validation.guard"] == {"steps": clean["steps"], "alarms": len(devices)}


@long_runs
def test_a_few_flips_of_the_campaign(run):
    try_flips(run, 8)


@long_runs
def test_a_few_clean_runs_of_the_campaign(run):
    try_clean_runs(run, 8)


@long_runs
def test_a_flip_between_windows_is_healed(run):
    healed = run(SHEDDING, "--inject step=6378,lane=0,cell=20:33,bit=25", **LIGHT)
    clean = run(SHEDDING, **LIGHT)
    assert essence(healed) == essence(clean) and healed["validation.guard.alarms"] == 1


def test_single_is_bare_unless_asked(run):
    clean = run(CAVITY, f"--policy single {F32}", **LIGHT)
    assert clean["validation.guard"] == {"steps": 0, "alarms": 0}
    flip = "--inject step=33,cell=5:5,bit=0"
    healed = run(CAVITY, f"--policy single {F32} {flip}", validate__guard="true", **LIGHT)
    assert_healed(healed, clean, ["cpu"])


@pytest.mark.parametrize("checkpoint", [0, 50])
def test_a_flip_after_the_last_step_reaches_no_result_or_checkpoint(run, checkpoint):
    settings = {"output__checkpoint": checkpoint, "output__every": 30}
    flip = "--inject step=100,cell=59:9,component=9,bit=0"  # in the outlet's history
    healed = run(WAKE, f"{F32} {flip} --out healed", **settings)
    assert_healed(healed, run(WAKE, F32, **settings), ["cpu:0"])
    if checkpoint:
        resumed = run(WAKE, f"{F32} --out healed --resume", time__steps=120, **settings)
        assert resumed["state_hash"] == run(WAKE, F32, time__steps=120, **settings)["state_hash"]
        assert resumed["validation.guard"] == {"steps": 120, "alarms": 1}


def test_steps_that_were_not_guarded_are_not_claimed(run):
    run(CAVITY, f"--policy single {F32} --out begun", time__steps=30)
    outcome = run(CAVITY, f"--policy auto {F32} --out begun --resume", time__steps=100)
    assert outcome["validation.guard.steps"] == 70


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_burst_is_survived(run, solver):
    """Later flips meet the run while it repeats its steps, and some come in pairs."""
    steps = [*range(3, 100, 10), 4, 15, 27, 29]
    burst = "+".join(f"step={step},cell=5:22,component=1,bit=1" for step in steps)
    settings = {**SOLVERS[solver], **LIGHT}
    healed = run(CAVITY, f"{F32} --inject {burst}", **settings)
    assert_healed(healed, run(CAVITY, F32, **settings), ["cpu:0"] * 10)


def test_alarms_that_never_stop_end_the_run(run):
    """A flip in an array is heard at once, so each retry meets the next."""
    flips = "+".join(f"step={step},array=flags,bit=0" for step in range(21, 30))
    outcome = run(CAVITY, f"{F32} --inject {flips}", expect=1, **LIGHT)
    assert [event["kind"] for event in outcome.events] == ["transient"] * 8 + ["failed"]
    assert "cpu:0" in outcome["error"] and "unreliable" in outcome["error"]


def test_stop_stops(run):
    flip = "--inject step=33,cell=5:5,bit=0"
    outcome = run(CAVITY, f"{F32} {flip}", expect=1, validate__on_failure="stop")
    assert outcome["validation.guard"] == {"steps": 30, "alarms": 1}
    assert [(event["kind"], event["device"]) for event in outcome.events] == [("failed", "cpu:0")]
    assert not (outcome.folder / "checkpoint.h5").exists()


@pytest.mark.parametrize(
    ("solver", "arrays"),
    [
        ("lbm", "flags rules links weights force loads"),
        ("fvm", "force boundaries bodies transform"),
    ],
)
def test_a_damaged_constant_is_made_anew(run, solver, arrays):
    settings = {**SOLVERS[solver], **LIGHT, "fluid__force": '["0.1*y", "0"]'}
    flips = "+".join(
        f"step={15 * (index + 1)},array={name},word=1001,bit=30"
        for index, name in enumerate(arrays.split())
    )
    healed = run(WAKE, f"{F32} --inject {flips}", **settings)
    assert_healed(healed, run(WAKE, F32, **settings), ["cpu:0"] * len(arrays.split()))
    refused = run.text(WAKE, f"{F32} --inject step=1,array=flag,bit=0", expect=2, **settings)
    assert all(name in refused.stderr for name in arrays.split())


@pytest.mark.parametrize("memory", ["auto", 0])
def test_a_run_does_not_go_back_to_a_damaged_snapshot(run, memory):
    flips = "--inject step=1,array=snapshot,word=77,bit=0+step=2,cell=5:5,bit=0"
    settings = {"output__checkpoint": 1, "output__every": 1, "validate__snapshot_memory": memory}
    outcome = run(CAVITY, f"{F32} {flips}", expect=1, **settings)
    assert "snapshot of step 1 was damaged" in outcome["error"]


@pytest.mark.parametrize(
    ("flip", "device"),
    [
        ("step=13,cell=5:22,bit=0+step=15,cell=5:22,bit=0", "cuda:0"),
        ("step=3,lane=1,cell=5:22,bit=0", "cuda:1"),
        ("step=24,array=transfer,word=99,bit=0", "cuda:0"),
    ],
)
def test_on_cards(run, flip, device):
    clean = run(CAVITY, F32, **SHORT)
    run.simulate()
    healed = run(
        CAVITY, f"{F32} --devices cuda:0,cuda:1 --inject {flip}", validate__shadow=0, **SHORT
    )
    assert_healed(healed, clean, [device])


def test_halos_between_a_card_and_the_cpu_raise_no_false_alarm(run):
    clean = run(WAKE, "--policy single --tiers f16s", **SHORT, **LIGHT)
    run.simulate("rtx3090")
    options = "--policy share --tiers f16s --devices cpu,cuda:0 --inject step=9,cell=9:19,bit=0"
    assert_healed(run(WAKE, options, **SHORT, **LIGHT), clean, ["cuda:0"])


@long_runs
def test_flips_between_the_rarer_readings_of_a_large_grid(run):
    large = {"domain__cells": [512, 512], "fluid__viscosity": 0.002, "time__steps": 160}
    large |= {"validate__shadow": 0.25, "output__every": 5, "output__fields": 80}
    clean = run(CAVITY, F32, **large)
    for step, bit in [(10, 0), (35, 30), (79, 27), (120, 24), (135, 27), (155, 22), (160, 0)]:
        healed = run(CAVITY, f"{F32} --inject step={step},cell=256:509,bit={bit}", **large)
        assert_healed(healed, clean, ["cpu:0"])
        assert healed["uncertainty"] == clean["uncertainty"]
        for file in clean.folder.glob("fields/*"):
            assert filecmp.cmp(file, healed.folder / "fields" / file.name, shallow=False)
