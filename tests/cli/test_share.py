"""Share mode within one process: slabs on the CPU's halves and on simulated cards."""

import h5py
import numpy as np
import pytest
from cases import CAVITY, DUCT, FULL, LIGHT, SMALL_DUCT, SWIRL, TIERS, UNRUN, WAKE, essence

HALVES = "--policy share --devices cpu:0,cpu:1"
PAIR = "--policy share --devices cuda:0,cuda:1"


def last_velocity(outcome):
    with h5py.File(max(outcome.folder.glob("fields/*"))) as file:
        return file["VTKHDF/PointData/velocity"][:]


def planes(outcome):
    return {lane["device"]: lane["planes"] for lane in outcome["lanes"] if "planes" in lane}


@pytest.mark.parametrize("case", [DUCT, WAKE, SWIRL], ids=["duct", "wake", "periodic"])
def test_slabs_leave_the_files_of_one_device(run, case):
    whole, cut = run(case, "--policy single"), run(case, HALVES)
    assert len(planes(cut)) == 2 and essence(cut) == essence(whole)
    assert np.array_equal(last_velocity(cut), last_velocity(whole))


@pytest.mark.parametrize("tier", TIERS)
def test_a_sphere_across_the_cut_on_cards(run, tier):
    short = {"time__steps": 3, **LIGHT}
    whole = essence(run(SMALL_DUCT, f"--policy single --tiers {tier}", **short))
    run.simulate()
    for transport in ("host", "peer", "nccl"):
        cut = run(SMALL_DUCT, f"{PAIR} --tiers {tier}", link__transport=transport, **short)
        assert (cut["link.transport"], essence(cut)) == (transport, whole)
        assert 4 <= planes(cut)["cuda:0"] <= 7  # the sphere takes planes 3 to 8
    with_cpu = run(SMALL_DUCT, f"--policy share --devices cuda:0,cpu --tiers {tier}", **short)
    assert set(planes(with_cpu)) == {"cuda:0", "cpu"} and essence(with_cpu) == whole


def test_halos_carry_five_populations_of_nineteen(run):
    outcome = run(DUCT, HALVES, **LIGHT)
    crossing = 6 * 2 * 5 * 37 * 19 * 8
    assert crossing <= outcome["link.bytes"] < 1.6 * crossing  # rows are padded


@pytest.mark.parametrize("tier", ["f32", "f64"])
def test_slabs_follow_the_rates_of_the_cards(run, tier):
    run.simulate(faults=UNRUN)
    tall = {"domain__size": [1, 1, 6.25], "domain__cells": [32, 32, 200], "bodies": "()"}
    lanes = run(DUCT, f"plan {PAIR} --tiers {tier}", **tall)["lanes"]
    rates = lanes[0]["mlups_alone"] / lanes[1]["mlups_alone"]
    assert lanes[0]["planes"] / lanes[1]["planes"] == pytest.approx(rates, rel=0.1)
    assert rates > 1.1 if tier == "f32" else rates < 0.9  # the 3090 is throttled


def test_two_cards_hold_what_neither_could(run):
    large = {"domain__cells": "[1152,1152]", "time__steps": 2, "fluid__viscosity": 0.002, **LIGHT}
    whole = run(CAVITY, "--policy single", **large)
    cards = "rtx3090:memory=102M,titanv:memory=100M"
    run.simulate(cards)
    assert essence(run(CAVITY, PAIR, **large)) == essence(whole)
    run.simulate(cards, UNRUN)
    assert "memory" in run(CAVITY, "--policy single --devices cuda:0", expect=2, **large).stderr
    large["domain__cells"] = "[1536,1536]"
    assert "too large" in run(CAVITY, PAIR, expect=2, **large).stderr


def test_a_card_that_would_slow_the_run_is_left_out_with_the_reason(run):
    run.simulate()
    outcome = run(CAVITY, "--policy share", time__steps=2)
    assert len(planes(outcome)) == 1
    assert any("left out" in warning and "lengthen" in warning for warning in outcome["warnings"])


def test_a_checkpoint_moves_between_whole_and_cut(run):
    expected = essence(run(WAKE, "--policy single"))
    run(WAKE, f"{HALVES} --out cut", time__steps=30)
    run(WAKE, "--policy share --devices cpu --out cut --resume", time__steps=70)
    assert essence(run(WAKE, f"{HALVES} --out cut --resume")) == expected


def test_audits_catch_and_heal_a_flip_in_a_slab(run):
    clean = run(WAKE, "--policy single --tiers f32")
    injection = "--tiers f32 --inject step=57,lane=0,cell=10:15,bit=22"
    assert run(WAKE, f"{HALVES} {injection}")["state_hash"] != clean["state_hash"]
    healed = run(WAKE, f"{HALVES} {injection}", **FULL)
    assert (healed["status"], healed["state_hash"]) == ("recovered", clean["state_hash"])
    assert [event["device"] for event in healed.events] == ["cpu:1"]


def test_tiles_across_the_cut_pass(run):
    outcome = run(SWIRL, f"{HALVES} --tiers f32", validate__tile=16, validate__window=5, **FULL)
    assert outcome["validation.tiles"] > 1 and 0 < outcome["validation.max_error"] < 1e-5


def test_a_spare_card_audits(run):
    run.simulate()
    outcome = run(CAVITY, "--policy share --tiers f32", time__steps=20, **FULL)
    assert [lane["device"] for lane in outcome["lanes"]] == ["cuda:0", "cuda:1"]
    assert outcome["lanes.1.role"] == "validator" and outcome["validation.windows"] == 1


@pytest.mark.parametrize(
    "fault", ["error:kernel=lbm*step:after=100", "hang:kernel=lbm*step:after=98"]
)
def test_a_shared_run_outlives_a_card(run, fault):
    clean = run(WAKE, "--policy single")
    run.simulate(faults=f"1:{fault}")
    run.environment["ORCHESTRATE_DEADLINE"] = "1"
    outcome = run(WAKE, PAIR)
    assert (outcome["status"], outcome["state_hash"]) == ("recovered", clean["state_hash"])


def test_what_cannot_be_cut_is_refused(run):
    assert "cannot be cut" in run(CAVITY, "--policy share", expect=2, solver="fvm").stderr
    assert "twice" in run(CAVITY, "--policy share --devices cpu,cpu:1", expect=2).stderr
    thin = {"domain__size": [1.0, 0.125], "domain__cells": [24, 3], "output__probes": "()"}
    assert "planes" in run(CAVITY, HALVES, expect=2, **thin).stderr
