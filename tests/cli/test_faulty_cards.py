"""A card that cannot compare or measure, or a library that is damaged, never ends in a pass."""

import pytest
from cases import CAVITY, FULL, LIGHT, SOLVERS, WAKE
from conftest import SIMULATOR

WRONG = "wrong, so its results and checks cannot be trusted"
STOP = {"validate__on_failure": "stop"}  # or the run would go on without the card


def assert_failed(outcome, card):
    assert outcome["verdict.headline"] == "Failed"
    assert outcome["error"].startswith(card) and WRONG in outcome["error"]


@pytest.mark.parametrize(
    ("policy", "kernel"), [("split", "compare_lanes"), ("redundant", "combine_lanes:over=1K")]
)
def test_a_comparison_that_gives_zeros_is_no_pass(run, policy, kernel):
    run.simulate(faults=f"1:zeros:kernel={kernel}")
    options = f"--policy {policy} --devices cuda:0,cuda:1 --inject step=17,lane=0,cell=9:9:0,bit=28"
    wide = {"domain__cells": "[48,48]", "time__steps": 40, "validate__guard": "false"}
    assert_failed(run(CAVITY, options, expect=4, **wide, **STOP, **FULL, **LIGHT), "cuda:1")


def test_a_validator_that_cannot_measure_the_drift_is_no_pass(run):
    run.simulate(faults="1:zeros:kernel=fold_totals")
    options = "--policy split --devices cuda:0,cuda:1"
    assert_failed(run(CAVITY, options, expect=4, **STOP, **FULL, **LIGHT), "cuda:1")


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


def test_a_transform_that_fails_names_the_way_round_it(run):
    run.simulate("rtx3090", "0:cufft-error:call=Exec:after=6")
    failed = run(CAVITY, "--policy single --tiers f32", expect=4, solver="fvm", **LIGHT)
    assert "fvm.transform=portable" in failed["error"]
    assert failed["verdict.evidence"].startswith("cuFFT failed")


def test_a_strict_selftest_needs_a_card(run):
    if not (SIMULATOR / "libcuda.so.1").exists():
        pytest.skip("this build has no CUDA")
    checks = run(None, "selftest --strict", expect=1)["checks"]
    assert [check["device"] for check in checks if check["verdict"] == "failed"] == ["GPUs"]


def test_a_full_card_is_named_once(run):
    run.simulate("rtx3090:held=24400M")
    refused = run.text(None, "selftest --devices cuda:0", expect=1)
    assert "cannot be used" in refused.stderr
    assert all(line.count("cuda:0 (") < 2 for line in refused.stderr.splitlines())


@pytest.mark.parametrize("kept", [20, 5000])
def test_a_library_that_is_cut_short_is_not_a_missing_one(run, kept):
    run.simulate("rtx3090")
    for name in ("libcufft.so.11", "libcufft.so.12"):
        (run.scratch / name).write_bytes((SIMULATOR / "libcuda.so.1").read_bytes()[:kept])
    run.environment["LD_LIBRARY_PATH"] = f"{run.scratch}:{SIMULATOR}"
    ran = run(CAVITY, "--policy single --tiers f32", solver="fvm", time__steps=1, **LIGHT)
    assert "is cut short" in ran["warnings.0"]


def test_a_refusal_advises_only_what_would_help(run):
    def refusal(options, side):
        cells = {"domain__cells": f"[{side},{side}]", "fluid__viscosity": 1e-3}
        return run.text(CAVITY, f"plan {options}", expect=2, **cells).stderr

    run.simulate("rtx3090:held=20G", "all:skip:over=1K:kernel=lbm")
    least = refusal("--policy single --tiers f32 --devices cuda:0", 12000)
    assert "Other programs hold about 19.9 GiB" in least
    assert "--tiers" not in least and "--policy" not in least
    run.simulate("rtx3090", "all:skip:over=1K:kernel=lbm")
    both = refusal("--policy redundant --tiers f64,f64 --devices cuda:0,cuda:0", 14000)
    assert "The other lane takes" in both and "Other programs" not in both
    assert "--tiers f32" in both and "--policy single" in both
