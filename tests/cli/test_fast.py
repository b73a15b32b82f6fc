"""The tier f16s and the policy `fast`. Wider channels are in tests/validation/test_halves.py."""

from itertools import pairwise

import pytest
from cases import CAVITY, FULL, LIGHT, UNGUARDED, WAKE

CHANNEL = """
domain = { size = [4.0, 32.0]; cells = [4, 32]; };
fluid = { viscosity = 0.02; force = [7.8125e-6, 0.0]; };
boundaries = { y = "wall"; };
time = { dt = 1.0; end = 50000.0; };
"""
MEAN_SPEED = 7.8125e-6 * 32**2 / (12 * 0.02)


def test_fast_stays_in_halves_on_a_cavity(run):
    outcome = run(CAVITY, "--policy fast", **FULL)
    assert (outcome["status"], outcome["lanes.0.tier"]) == ("ok", "f16s")
    assert 1e-5 < outcome["validation.max_error"] < outcome["validation.tolerance"] == 1e-2


def test_halves_take_half_the_memory(run):
    def planned(tier):
        plan = run(CAVITY, f"plan --policy single --tiers {tier}", domain__cells=[512, 512])
        return plan["memory.lanes_bytes"]

    assert planned("f16s") / planned("f32") == pytest.approx(19 / 37, rel=0.05)


def test_a_channel_stalls_in_halves_and_fast_escalates(run):
    stalled = run(CHANNEL, "--policy single --tiers f16s", **LIGHT)
    assert stalled["results.mean_velocity.0"] < 0.95 * MEAN_SPEED
    outcome = run(CHANNEL, "--policy fast", **LIGHT)
    assert outcome["validation.failed"] == 0
    assert [(event["kind"], event["to"]) for event in outcome.events] == [("escalation", "f32")]
    assert outcome["results.mean_velocity.0"] == pytest.approx(MEAN_SPEED, rel=0.01)


def test_windows_in_halves_do_not_wait_on_the_clock(run):
    rows = run(CAVITY, "--policy fast", time__steps=3010, output__every=5000, **LIGHT).rows(
        "noise.csv"
    )
    ends = [0] + [int(row["step"]) for row in rows]
    assert ends[-1] == 3010 and max(b - a for a, b in pairwise(ends)) <= 520


def test_a_window_is_judged_by_the_scale_at_its_end(run):
    def first_error(steps):
        sparse = {"validate__every": 10**5, "validate__shadow": 0, "validate__max_drift": 1}
        outcome = run(CHANNEL, "--policy fast", time__steps=steps, output__every=20, **sparse)
        return float(outcome.rows("noise.csv")[0]["error"])

    assert first_error(4000) == first_error(40)


def test_an_overflow_of_halves_escalates(run):
    """The pressure that drives this syrup is too much for halves to hold."""
    syrup = {"fluid__viscosity": 8, "lbm__velocity": 0.1, "time__steps": 6000, **LIGHT}
    run(WAKE, "--policy single --tiers f16s", expect=3, **syrup)
    assert run(WAKE, "--policy fast", validate__every=10**5, **syrup)["lanes.0.tier"] == "f32"


def test_fvm_starts_in_f32(run):
    outcome = run(CAVITY, "--policy fast", solver="fvm", time__steps=20)
    assert (outcome["lanes.0.tier"], outcome["validation.tolerance"]) == ("f32", 1e-5)


def test_a_run_in_halves_resumes_bit_for_bit(run):
    options = "--policy single --tiers f16s"
    run(WAKE, f"{options} --out cut", time__steps=37)
    assert (
        run(WAKE, f"{options} --out cut --resume")["state_hash"] == run(WAKE, options)["state_hash"]
    )


def test_a_drill_flips_a_bit_of_the_half(run):
    injection = f"--policy redundant --tiers f16s,f16s {UNGUARDED}"
    injection += " --inject step=10,lane=1,cell=3:22,bit="
    assert 1e-5 < run(CAVITY, injection + "0", expect=1)["noise.first_fault.error"] < 1e-3
    assert "0 to 15" in run(CAVITY, injection + "16", expect=2).stderr
