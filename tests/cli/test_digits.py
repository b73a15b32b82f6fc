"""The bound on every result, the digits that are printed, and the escalation on too few."""

import re
import signal

import pytest
from cases import CAVITY, LIGHT, SOLVERS, WAKE

# In f32 the weak push across the stream is mostly lost. It gives uy = 1e-5 t.
CROSSING = """
domain = { size = [1.0, 1.0]; cells = [8, 8]; };
fluid = { viscosity = 0.05; force = [0.0, 1e-5]; };
initial = { velocity = [1.0, 0.0]; };
time = { end = 10.0; };
"""
CHAOS = """
domain = { size = ["2*pi", "2*pi"]; cells = [32, 32]; };
fluid = { viscosity = 0.012; force = ["0.12*sin(3*y)", "0"]; };
initial = { velocity = ["0.5*sin(y+1)", "0.5*sin(x+2)"]; noise = 0.05; };
reference = { velocity = 1.0; };
time = { end = 400.0; };
"""
LAST_QUARTER = {"validate__shadow": 0.25}
shadows = pytest.mark.parametrize("shadow", [{}, LAST_QUARTER], ids=["whole", "late"])


def numbers(outcome, tree=None, path="results"):
    tree = outcome["results"] if tree is None else tree
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(value, dict | list):
            yield from numbers(outcome, value, f"{path}.{key}")
        elif isinstance(value, float):
            yield f"{path}.{key}"


def bound(outcome, path, kind="rounding"):
    return outcome[f"{path.replace('results', 'uncertainty')}.{kind}"]


@shadows
@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_every_result_lies_within_a_bound_that_says_something(run, solver, shadow):
    case = {"time__steps": 1500, **solver, **LIGHT}
    outcome, truth = run(WAKE, **case, **shadow), run(WAKE, "--policy single", **case)
    assert outcome["lanes.0.tier"] == "f32" and outcome["validation.shadow.to"] == 1500
    beyond = [p for p in numbers(outcome) if abs(outcome[p] - truth[p]) > bound(outcome, p)]
    assert beyond == []
    drag = "results.bodies.0.force.0"
    assert 0 < bound(outcome, drag) < 1e-4 * outcome[drag]
    assert bound(truth, drag) is None


@shadows
def test_a_weak_flow_across_a_strong_one_escalates_to_a_pure_run(run, shadow):
    outcome = run(CROSSING, output__checkpoint=100, **shadow)
    assert outcome["results.mean_velocity.1"] == pytest.approx(1e-4, rel=1e-3)
    assert "mean_velocity.1" in outcome.events[0]["message"]
    pure = run(CROSSING, "--policy single")
    assert outcome["state_hash"] == pure["state_hash"]
    assert outcome.rows("series.csv") == pure.rows("series.csv")
    assert outcome["history"] == [
        {"from": 0, "to": pure["steps"], "tier": "f64", "policy": "auto", "checked": True}
    ]


def test_with_no_tier_left_too_few_digits_are_no_pass(run):
    outcome = run(CROSSING, "--tiers f32")
    assert outcome["verdict.headline"] == "Too few digits"
    error = abs(outcome["results.mean_velocity.1"] - 1e-4)
    assert 1e-7 < error <= bound(outcome, "results.mean_velocity.1")
    demanded = run(CROSSING, "--tiers f32", expect=1, validate__digits=3)
    assert "mean_velocity.1" in demanded.stderr and (demanded.folder / "checkpoint.h5").exists()
    assert run(CROSSING, validate__digits=0)["lanes.0.tier"] == "f32"


@shadows
def test_a_result_that_is_zero_by_symmetry_forces_nothing(run, shadow):
    outcome = run(CROSSING, fluid__force='["0.1*sin(2*pi*y)", "0"]', initial__velocity="[0, 0]",
                  reference__velocity=1, **shadow)  # fmt: skip
    assert (outcome["status"], outcome["lanes.0.tier"]) == ("ok", "f32")


def test_only_digits_that_are_right_are_printed(run):
    truth = run(CAVITY, "--policy single")["results.kinetic_energy"]
    lengths = []
    for options in ["--tiers f16s", "--tiers f32", "--tiers df64"]:
        printed = re.findall(r"kinetic energy +(0\.\d+)", run.text(CAVITY, options).stdout)[0]
        assert abs(float(printed) - truth) <= 10 ** -(len(printed) - 2)
        lengths.append(len(printed))
    assert lengths[0] + 2 <= lengths[1] <= lengths[2] - 4
    unchecked = run.text(CAVITY, "--policy single --out one")
    assert "digits not measured" in unchecked.stdout
    assert "digits not measured" in (run.scratch / "one/report.html").read_text()


def test_of_a_chaotic_run_the_averages_count(run):
    outcome, other = run(CHAOS, **LIGHT), run(CHAOS, "--policy single", **LIGHT)
    assert outcome["validation.shadow.chaotic"] and outcome["lanes.0.tier"] == "f32"
    now, mean = "results.kinetic_energy", "results.statistics.kinetic_energy.mean"
    assert 1e-3 * other[now] < abs(outcome[now] - other[now]) < bound(outcome, now)
    assert abs(outcome[mean] - other[mean]) < bound(outcome, mean) + bound(
        outcome, mean, "sampling"
    )


def test_the_way_left_to_the_steady_state_is_stated(run):
    energy = "results.kinetic_energy"
    early, late = (run(CAVITY, "--policy single", time__steps=n, **LIGHT) for n in (2400, 12000))
    left = abs(early[energy] - late[energy])
    assert left <= bound(early, energy, "convergence") <= 10 * left
    assert bound(late, energy, "convergence") < 1e-3 * left


@shadows
def test_a_run_that_comes_to_rest_is_bounded_and_ends_where_it_did(run, shadow):
    case = {"time__steps": 10**8, "time__steady": 1e-3, "output__every": 100, "output__fields": 500}
    outcome, bare = (
        run(CAVITY, **case, **shadow),
        run(CAVITY, "--policy single --tiers f32", **case),
    )
    assert (outcome["state_hash"], outcome["results"]) == (bare["state_hash"], bare["results"])
    assert outcome.rows("series.csv") == bare.rows("series.csv")
    assert len(list(outcome.folder.glob("fields/*"))) == len(list(bare.folder.glob("fields/*")))
    assert (outcome["validation.shadow.to"] > outcome["steps"]) == bool(shadow)
    truth = run(CAVITY, "--policy single", time__steps=outcome["steps"])
    energy = "results.kinetic_energy"
    assert abs(outcome[energy] - truth[energy]) <= bound(outcome, energy) < 1e-4 * truth[energy]


@shadows
def test_a_resumed_run_keeps_its_bounds(run, shadow):
    energy = "results.kinetic_energy"
    whole = run(CAVITY, time__steps=400, **shadow)
    run(CAVITY, "--out a", time__steps=360, **shadow)
    for _ in range(2):  # the second has nothing left to do
        resumed = run(CAVITY, "--out a --resume", time__steps=400, **shadow)
        assert resumed["state_hash"] == whole["state_hash"] and len(resumed["history"]) == 1
        assert 0.3 < bound(resumed, energy) / bound(whole, energy) < 10


def test_a_later_pass_does_not_cover_unchecked_steps(run):
    run(CAVITY, "--policy single --tiers f16s --out a", time__steps=40)
    outcome = run(CAVITY, "--policy split --tiers f64 --out a --resume", **LAST_QUARTER)
    assert outcome["history"] == [
        {"from": 0, "to": 40, "tier": "f16s", "policy": "single", "checked": False},
        {"from": 40, "to": 100, "tier": "f64", "policy": "split", "checked": True},
    ]
    assert outcome["verdict.headline"] == "Partly validated"
    assert bound(outcome, "results.kinetic_energy") is None


def test_the_windows_follow_the_steps_and_the_last_ends_with_the_run(run):
    rows = run(CAVITY, time__steps=1700, **LIGHT).rows("noise.csv")
    assert [int(row["window_start"]) for row in rows] == [*range(0, 1680, 106), 1680]
    assert int(rows[-1]["step"]) == 1700


def test_an_interrupted_run_ends_with_a_window_too(run):
    process = run.start(CAVITY, "--json --out a", time__steps=10**9, output__every=100)
    series = run.scratch / "a/series.csv"
    while process.poll() is None and not (series.exists() and "\n200," in series.read_text()):
        pass
    process.send_signal(signal.SIGTERM)
    outcome = run.finish(process, expect=None)
    assert outcome["status"] == "interrupted"
    assert int(outcome.rows("noise.csv")[-1]["step"]) == outcome["steps"]


def test_a_late_shadow_allows_for_the_mass_that_rounding_has_lost(run):
    long = {"time__steps": 60000, "output__every": 1000, **LIGHT}
    outcome, truth = (
        run(CAVITY, validate__shadow=0.125, **long),
        run(CAVITY, "--policy single", **long),
    )
    assert outcome["lanes.0.tier"] == "f32"
    for path in ("results.mass_drift", "results.probes.0.pressure", "results.probes.1.pressure"):
        assert abs(outcome[path] - truth[path]) <= bound(outcome, path)
