"""Two lanes on one simulated card: --devices cuda:0,cuda:0."""

import pytest
from cases import CAVITY, EXAMPLES, FULL, SOLVERS, WAKE

TWICE = "--devices cuda:0,cuda:0"
CAVEAT = "cannot show a faulty card"
SHORT = {"time__steps": 40}
MACHINE = EXAMPLES / "machines/rtx3090-titanv.json"


def devices(outcome):
    return [lane["device"] for lane in outcome["lanes"]]


@pytest.mark.parametrize(
    ("policy", "solver"),
    [
        ("split", "lbm"),
        ("split", "fvm"),
        ("redundant", "lbm"),
        ("auto --tiers f32", "lbm"),
        ("fast", "lbm"),
        ("ensemble --members 3", "lbm"),
    ],
)
def test_each_policy_runs_whole_on_one_card_and_says_what_that_hides(run, policy, solver):
    settings = {"time__steps": 20 if solver == "lbm" else 3, **SOLVERS[solver]}
    on_cpu = run(CAVITY, f"--policy {policy}", **settings)
    assert on_cpu["one_card"] is None and CAVEAT not in on_cpu["verdict.caveat"]
    run.simulate("rtx3090")
    outcome = run(CAVITY, f"--policy {policy} {TWICE}", **settings)
    assert set(devices(outcome)) == {"cuda:0"} and outcome["one_card"] == "cuda:0"
    assert outcome["state_hash"] == on_cpu["state_hash"]
    assert outcome["verdict.headline"] == on_cpu["verdict.headline"]
    assert CAVEAT in outcome["verdict.caveat"]
    assert CAVEAT in (outcome.folder / "report.html").read_text()


@pytest.mark.parametrize("transport", ["host", "peer", "nccl"])
def test_the_text_shows_both_lanes_under_each_transport(run, transport):
    run.simulate("rtx3090")
    outcome = run.text(CAVITY, f"--policy split {TWICE}", link__transport=transport, **SHORT)
    words = " ".join(outcome.stdout.split())
    assert "throughput df64 on cuda:0" in words and "validator f64 on cuda:0" in words
    assert CAVEAT in words and "gpusim" not in outcome.stderr


def test_a_flip_is_healed(run):
    run.simulate("rtx3090")
    options = f"--policy split {TWICE} --inject step=10,cell=3:22,bit=28"
    assert run(CAVITY, options, **SHORT, **FULL)["status"] == "recovered"


def test_the_lanes_add_up_in_memory_and_time(run):
    machine = "plan --machine " + str(MACHINE)
    cube = {"domain__cells": "[12000,12000]", "fluid__viscosity": 1e-3}
    assert (
        "too large"
        in run(
            CAVITY, f"{machine} --policy redundant --devices cuda:1,cuda:1", expect=2, **cube
        ).stderr
    )
    apart = run(CAVITY, f"{machine} --policy redundant --devices cuda:1,cuda:0", **cube)
    assert sum(lane["memory_bytes"] for lane in apart["lanes"]) > 12 << 30

    audited = run(
        CAVITY, f"{machine} --policy split --devices cuda:1,cuda:1", validate__every=20, **cube
    )
    assert audited["validation.tiles"] > 1 and audited["memory.total_bytes"] < 12 << 30

    members = f"{machine} --policy ensemble --members 4 --devices cuda:1,cuda:1"
    assert "2 of the 4 members" in run(CAVITY, members, expect=2, **cube).stderr

    alone = run(CAVITY, f"{machine} --policy single --devices cuda:1")
    both = run(CAVITY, f"{machine} --policy redundant --tiers f64,f64 --devices cuda:1,cuda:1")
    assert both["expected_seconds"] == pytest.approx(2 * alone["expected_seconds"])


@pytest.mark.parametrize("policy", ["split", "redundant"])
@pytest.mark.parametrize("fault", ["error", "hang"])
def test_a_run_outlives_the_card(run, policy, fault):
    options = f"--policy {policy} --tiers f32,f64"
    clean = run(WAKE, options, **SHORT, **FULL)
    run.simulate("rtx3090", f"0:{fault}:kernel=lbm*f32/step:after=30")
    run.environment["ORCHESTRATE_DEADLINE"] = "2"
    outcome = run(WAKE, f"{options} {TWICE}", **SHORT, **FULL)
    assert [(event["kind"], event["device"]) for event in outcome.events] == [
        ("device-lost", "cuda:0")
    ]
    assert devices(outcome) == ["cpu:0", "cpu:1"]
    assert outcome["state_hash"] == clean["state_hash"]


def test_share_refuses_a_repeated_card(run):
    run.simulate("rtx3090")
    assert "one device twice" in run(CAVITY, f"--policy share {TWICE}", expect=2).stderr
