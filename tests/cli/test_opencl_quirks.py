"""OpenCL drivers that lack something or break, made so by tests/opencl/quirks.c."""

import pytest
from cases import CAVITY, WAKE, essence

ON_OPENCL = "--policy single --devices opencl:0 --tiers "


def own_cache(run):
    run.environment["XDG_CACHE_HOME"] = str(run.scratch / "cache")


def test_a_card_without_fp64_runs_df64(run):
    run.use_opencl("card no-fp64")
    tiers = run.text(None, "devices --json --devices opencl:0")["devices.0.tiers"]
    assert tiers["df64"]["ok"] and "no FP64" in tiers["f64"]["reason"]
    on_cpu = run(WAKE, "--policy single --devices cpu --tiers df64")
    assert essence(run(WAKE, ON_OPENCL + "df64")) == essence(on_cpu)
    assert "no FP64" in run(WAKE, ON_OPENCL + "f64", expect=4).stderr


def test_a_card_that_flushes_subnormals_is_withheld(run):
    own_cache(run)
    run.use_opencl("flush")
    assert "subnormal" in run(CAVITY, ON_OPENCL + "f32", expect=4).stderr


def test_an_array_over_the_limit_is_refused_with_the_cause(run):
    run.use_opencl("small")
    assert run(WAKE, ON_OPENCL + "f32")["status"] == "ok"
    refusal = run(CAVITY, ON_OPENCL + "f32", expect=2, domain__cells="[512,512]").stderr
    assert "4.00 MiB in one allocation" in refusal


def test_a_card_without_shared_memory_is_refused_with_the_cause(run):
    run.use_opencl("no-svm")
    assert "shared virtual memory" in run(CAVITY, ON_OPENCL + "f32", expect=2).stderr


@pytest.mark.parametrize(("quirk", "word"), [("crash", "crashed"), ("hang", "hung")])
def test_a_compiler_that_breaks_costs_only_its_device(run, quirk, word):
    run.use_opencl()
    run.text(None, "devices --devices opencl:0")
    run.use_opencl(quirk)
    run.environment["ORCHESTRATE_DEADLINE"] = "0.8"
    options = "--policy redundant --tiers f32,f32 --devices cpu,opencl:0"
    outcome = run(CAVITY, options, lbm__collision="regularized")
    assert word in outcome.stderr and "opencl:0" not in str(outcome["lanes"])


def test_a_driver_that_crashes_costs_no_cuda_card(run):
    run.simulate()
    run.use_opencl("broken")
    outcome = run.text(None, "devices --json")
    assert [device["id"] for device in outcome["devices"]] == ["cuda:0", "cuda:1", "cpu"]
    assert "no OpenCL device is used" in outcome.stderr


def test_a_card_that_cuda_shows_too_is_one_card(run):
    run.use_opencl("card no-fp64")
    assert run.text(None, "devices --json")["devices.0.bus_id"] == "0000:0a:00.0"
    run.simulate("rtx3090")
    devices = run.text(None, "devices --json")["devices"]
    assert [(each["id"], each["bus_id"].lower()) for each in devices[:-1]] == [
        ("cuda:0", "0000:0a:00.0")
    ]
