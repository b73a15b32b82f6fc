"""A card that cannot compare or measure, or a library that is damaged, never ends in a pass."""

import pytest
from cases import CAVITY, FULL, LIGHT, SOLVERS, WAKE

WRONG = "wrong, so its results and checks cannot be trusted"


def assert_failed(outcome, card):
    assert outcome["verdict.headline"] == "Failed"
    assert outcome["error"].startswith(card) and WRONG in outcome["error"]


@pytest.mark.parametrize("policy", ["split", "redundant"])
@pytest.mark.parametrize("kernel", ["compare_lanes", "combine_lanes:over=256"])
def test_a_comparison_that_gives_zeros_is_no_pass(run, policy, kernel):
    run.simulate(faults=f"1:zeros:kernel={kernel}")
    options = f"--policy {policy} --devices cuda:0,cuda:1 --inject step=17,lane=0,cell=9:9:0,bit=28"
    wide = {"domain__cells": "[48,48]", "time__steps": 40}
    assert_failed(run(CAVITY, options, expect=4, **wide, **FULL, **LIGHT), "cuda:1")


def test_a_validator_that_cannot_measure_the_drift_is_no_pass(run):
    run.simulate(faults="1:zeros:kernel=fold_totals")
    options = "--policy split --devices cuda:0,cuda:1"
    assert_failed(run(CAVITY, options, expect=4, **FULL, **LIGHT), "cuda:1")


@pytest.mark.parametrize(
    ("solver", "kernel"),
    [
        ("lbm", "export_fields"),
        ("lbm", "sum_loads"),
        ("lbm", "summarise_lanes"),
        ("lbm", "fold_terms"),
        ("lbm", "fold_totals"),
        ("lbm", "sum_moments"),
        ("lbm", "sketch_rows"),
        ("lbm", "pick_points"),
        ("fvm", "measure_links"),
        ("fvm", "form_terms"),
    ],
)
def test_a_fault_in_a_kernel_that_measures_is_no_pass(run, solver, kernel):
    run.simulate("rtx3090", f"0:zeros:kernel={kernel}:after=2")
    settings = {"time__steps": 20, "output__every": 5, "time__steady": 1e-9, "output__profile": "y"}
    settings |= {"time__steps": 200} if kernel == "sketch_rows" else {}
    options = "--policy single --tiers f32"
    assert_failed(run(WAKE, options, expect=4, **settings, **SOLVERS[solver], **LIGHT), "cuda:0")


def test_a_slab_that_cannot_measure_is_no_pass(run):
    run.simulate(faults="1:zeros:kernel=sum_loads")
    options = "--policy share --tiers f32 --devices cuda:0,cuda:1"
    assert_failed(run(WAKE, options, expect=4, time__steps=10, **LIGHT), "cuda:1")


def test_spoilt_samples_reach_no_checkpoint(run):
    run.simulate("rtx3090", "0:zeros:kernel=sum_loads:after=1")
    failed = run(WAKE, "--policy single --tiers f32", expect=4, output__checkpoint=20)
    assert 0 < failed["steps"] <= 20 and not list(failed.folder.glob("checkpoint*"))
