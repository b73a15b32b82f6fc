"""Whole runs on simulated GPUs."""

import pytest
from cases import CAVITY, DUCT, FULL, LIGHT, SMALL_DUCT, SOLVERS, TIERS, UNRUN, WAKE

both_solvers = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)


def cards_and_tiers(outcome):
    return [(lane["name"].split(" (")[0].split()[-1], lane["tier"]) for lane in outcome["lanes"]]


@pytest.mark.parametrize("cards", ["rtx3090,titanv", "titanv,rtx3090"])
def test_the_3090_runs_and_the_titan_validates(run, cards):
    run.simulate(cards)
    outcome = run(CAVITY, "--policy split", **FULL)
    assert cards_and_tiers(outcome) == [("3090", "df64"), ("V", "f64")]
    assert 0 < outcome["validation.max_error"] < 1e-11


def test_with_one_card_the_cpu_validates(run):
    run.simulate("rtx3090")
    assert [lane["device"] for lane in run(CAVITY, "--policy split")["lanes"]] == ["cuda:0", "cpu"]


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(
    ("case", "solver"), [(SMALL_DUCT, {}), (WAKE, SOLVERS["fvm"])], ids=SOLVERS
)
def test_a_tier_has_one_hash_and_one_result_everywhere(run, tier, case, solver):
    if tier == "f16s" and solver:
        assert "has no tier f16s" in run(case, "--tiers f16s", expect=2, **solver).stderr
        return

    def outcome(options):
        done = run(
            case, f"--policy single --tiers {tier} {options}", time__steps=3, **solver, **LIGHT
        )
        return done["state_hash"], done["results"]

    expected = outcome("--threads 1")
    assert outcome("--threads 2") == expected
    run.environment["ORCHESTRATE_CPU"] = "scalar"
    assert outcome("") == expected
    run.simulate()
    assert outcome("--devices cuda:0") == outcome("--devices cuda:1") == expected


@pytest.mark.parametrize("transport", ["host", "peer", "nccl"])
def test_each_transport_carries_a_split_run(run, transport):
    expected = run(CAVITY, "--policy split")["state_hash"]
    run.simulate()
    outcome = run(CAVITY, "--policy split", link__transport=transport, **FULL)
    assert (outcome["link.transport"], outcome["state_hash"]) == (transport, expected)


@pytest.mark.parametrize("fault", ["nccl-hang", "nccl-zeros", "peer-zeros"])
def test_a_bad_link_is_avoided_or_named(run, fault):
    run.simulate(faults=f"all:{fault}")
    run.environment["ORCHESTRATE_DEADLINE"] = "1"
    broken = fault.split("-")[0]
    assert run(CAVITY, "--policy split", time__steps=4)["link.transport"] != broken
    assert broken in run(CAVITY, "--policy split", expect=4, link__transport=broken).stderr.lower()


def test_a_tier_that_poisons_the_driver_is_routed_round(run):
    run.simulate(faults="0:poison:kernel=_df64/")
    outcome = run(CAVITY, "--policy split --recalibrate")
    assert outcome["status"] == "ok" and ("cuda:0", "df64") not in [
        (lane["device"], lane["tier"]) for lane in outcome["lanes"]
    ]


@both_solvers
def test_the_cards_compare_in_redundant_mode(run, solver):
    short = {"time__steps": 20, **solver}
    on_cpu = run(CAVITY, "--policy redundant --vary mirror-x", **short)
    run.simulate()
    on_cards = run(CAVITY, "--policy redundant --vary mirror-x", **short)
    assert on_cards["noise.trace"] == on_cpu["noise.trace"]
    assert on_cards["noise.digits"] == on_cpu["noise.digits"]
    injection = "--policy redundant --tiers f32,f32 --inject step=10,lane=1,cell=3:22,bit=0"
    short["validate__guard"] = "false"
    assert run(CAVITY, injection, expect=1, **short)["noise.first_fault.device"] == "cuda:1"


@pytest.mark.parametrize("transform", ["fft", "dense"])
def test_vendor_libraries_pass_validation(run, transform):
    run.simulate()
    outcome = run(CAVITY, "--policy split", solver="fvm", fvm__transform=transform, time__steps=10)
    assert 0 < outcome["validation.max_error"] < 1e-10 and not outcome["portable_bits"]


def test_an_ensemble_spreads_over_the_cards_with_the_same_noise(run):
    on_cpu = run(CAVITY, "--policy ensemble --members 4", time__steps=20)
    run.simulate()
    on_cards = run(CAVITY, "--policy ensemble --members 4 --devices cuda:0,cuda:1", time__steps=20)
    assert {lane["device"] for lane in on_cards["lanes"]} == {"cuda:0", "cuda:1"}
    assert on_cards["noise.result_samples"] == on_cpu["noise.result_samples"]


def test_a_checkpoint_moves_between_devices(run):
    expected = run(WAKE, "--policy split")["state_hash"]
    run(WAKE, "--policy split --out cut", time__steps=37)
    run.simulate()
    assert run(WAKE, "--policy split --out cut --resume")["state_hash"] == expected


def test_auto_prefers_f64_to_df64_on_a_4090(run):
    run.simulate("rtx4090", UNRUN)
    large = {"domain__cells": "[111,57,69]", "bodies": "()", "fluid__force": "[0,0,0]"}
    plan = run(DUCT, "plan", lbm__collision="bgk", validate__tolerance=1e-9, **large)
    assert cards_and_tiers(plan)[0] == ("4090", "f64")


def test_a_validator_with_a_tenth_of_the_memory_audits_tiles(run):
    large = {"domain__cells": "[1536,1536]", "time__steps": 2, "fluid__viscosity": 0.002, **LIGHT}
    needed = run(CAVITY, "plan --policy single", **large)["memory.lanes_bytes"]
    run.simulate(f"titanv:memory={needed // 10 >> 20}M")
    outcome = run(CAVITY, "--devices cpu,cuda:0 --tiers f32", **large)
    assert outcome["validation.tiles"] > 10 and outcome["validation.windows"] == 1
    assert 0 < outcome["validation.max_error"] < 1e-5


@pytest.mark.parametrize(
    ("fault", "lost", "after"),
    [
        ("0:error", "cuda:0", 70),
        ("0:watchdog", "cuda:0", 5),
        ("0:hang", "cuda:0", 70),
        ("1:error", "cuda:1", 140),
    ],
)
def test_a_run_outlives_a_card(run, fault, lost, after):
    options = {**FULL, "output__checkpoint": 40}
    clean = run(WAKE, "--tiers f32,f64", **options)
    run.simulate(faults=f"{fault}:kernel=lbm*step:after={after}")
    run.environment["ORCHESTRATE_DEADLINE"] = "2"
    outcome = run(WAKE, "--tiers f32,f64 --devices cuda:0,cuda:1", **options)
    assert outcome["status"] == "recovered" and "new process" in outcome.stderr
    assert [(event["kind"], event["device"]) for event in outcome.events] == [("device-lost", lost)]
    assert lost not in [lane["device"] for lane in outcome["lanes"]]
    assert (outcome["resumed_from"] or 0) >= (40 if after > 40 else 0)
    assert outcome["state_hash"] == clean["state_hash"]
    assert outcome.rows("series.csv") == clean.rows("series.csv")
