"""Campaigns on the modes: faults that must be caught, and clean runs that must raise no alarm."""

import math
import random
from typing import Any

import pytest
from harness import EXAMPLES, SINGLE

Settings = dict[str, Any]

HALVES = ("--devices", "cpu:0,cpu:1")
REDUNDANT = ("--policy", "redundant", *HALVES)
LIGHT: Settings = {"output__fields": 0, "output__checkpoint": 0}
SOLVERS: dict[str, Settings] = {
    "lbm": {"solver": "lbm"},
    "fvm": {"solver": "fvm", "fvm__transform": "portable"},
}
both_solvers = pytest.mark.parametrize("solver", SOLVERS)

TOLERANCES = {"f32": 1e-5, "df64": 1e-10}
BITS = {"f32": (23, 32), "df64": (23, 32), "f64": (52, 64)}  # of the fraction, and in all

LID = '{ type = "wall"; velocity = [1.0, 0.0]; }'
ROD = '({ name = "rod"; shape = "cylinder"; center = [0.3, 0.48]; radius = 0.12; })'
SQUARE = """
domain = { size = [1.0, 1.0]; cells = [24, 24]; };
fluid = { viscosity = 0.01; density = 1.0; };
reference = { velocity = 1.0; };
time = { steps = 100; };
"""
VORTICES = '["sin(2*pi*x)*cos(2*pi*y)", "-cos(2*pi*x)*sin(2*pi*y)"]'
WALLS = {"boundaries__x": "wall", "boundaries__y": "wall"}
CAVITY: Settings = {"boundaries__x": "wall", "boundaries__y_min": "wall", "boundaries__y_max": LID}
WAKE: Settings = {
    "boundaries__x_min": '{ type = "inlet"; velocity = ["4*y*(1-y)", 0.0]; }',
    "boundaries__x_max": "outlet",
    "boundaries__y": "wall",
    "initial__velocity": '["4*y*(1-y)", 0.0]',
    "bodies": ROD,
}
DUCT: Settings = {
    "domain__size": [1.0, 0.75, 0.625],
    "domain__cells": [16, 12, 10],
    "boundaries__y": "wall",
    "fluid__force": [0.1, 0.0, 0.0],
    "initial__velocity": '["sin(pi*y/0.75)", 0.0, "0.3*sin(2*pi*x)"]',
}
UNGUARDED = ("--set", "validate.guard=false")
FLIP_CASES: list[Settings] = [CAVITY, WAKE, {"initial__velocity": VORTICES}, DUCT]


def draw_flip(suite, rng, tier, tolerance, settings):
    """A step, a cell and a bit whose flip is at least 1000 tolerances.

    Two lanes of one tier that are compared right after a flip give its size."""
    fraction, width = BITS[tier]
    for _ in range(50):
        step = rng.randint(1, 100)
        cell = [rng.randrange(count) for count in settings.get("domain__cells", [24, 24])]
        if "bodies" in settings and math.dist(cell, (6.7, 11)) < 5:
            continue
        place = f"step={step},cell={':'.join(map(str, cell))}"
        options = (
            *REDUNDANT,
            "--tiers",
            f"{tier},{tier}",
            *UNGUARDED,
            "--inject",
            f"{place},bit=3",
        )
        probe = suite.run(SQUARE, *options, status=1, time__steps=step, **settings)
        size = probe.report["noise"]["first_fault"]["error"] / tolerance
        least = 3 + math.ceil(math.log2(1000 / max(size, 1e-100)))  # a cell may still be at rest
        if least < fraction:  # every higher bit, the exponent and the sign change it by more
            bit = max(least, 0) if rng.random() < 0.5 else rng.randrange(max(least, 0), width)
            return f"{place},bit={bit}"
    raise AssertionError("no cell has a value large enough")


@both_solvers
@pytest.mark.parametrize("tier", TOLERANCES)
def test_flipped_bits_are_caught_and_healed(suite, solver, tier):
    """Half of the flips are of the lowest bit that is large enough."""
    rng, missed, margin = random.Random(f"{solver} {tier}"), [], math.inf
    split = ("--policy", "split", *HALVES, "--tiers", f"{tier},f64")
    cases = [{**case, **SOLVERS[solver], **LIGHT} for case in FLIP_CASES]
    hashes = [suite.run(SQUARE, *SINGLE, "--tiers", tier, **case) for case in cases]
    for trial in range(50):
        lane, index = trial % 2, trial // 2 % len(cases)
        flip = draw_flip(suite, rng, [tier, "f64"][lane], TOLERANCES[tier], cases[index])
        options = (*split, *UNGUARDED, "--inject", f"{flip},lane={lane}")
        report = suite.run(SQUARE, *options, validate__every=20, **cases[index]).report
        events = report["validation"]["events"]
        blamed = [(event["kind"], event["device"]) for event in events]
        if blamed != [("transient", f"cpu:{lane}")]:
            missed.append((index, flip, lane, blamed))
            continue
        assert report["state_hash"] == hashes[index].report["state_hash"], flip
        margin = min(margin, (events[0]["error"] or math.inf) / TOLERANCES[tier])
    suite.note(
        f"{solver.upper()} {tier}, 50 flips",
        f"{len(missed)} missed; the faintest was {margin:.3g} tolerances at its window's end",
    )
    assert not missed


def at_rest(rng):
    return {**rng.choice([{}, WALLS, {"bodies": ROD}]), "initial__pressure": rng.choice([0, 0.3])}


def hydrostatic(rng):
    gravity = 10 ** rng.uniform(-6, 0)
    start = rng.choice([0, f'"{gravity!r}*(0.5-y)"'])
    held = rng.choice([WALLS, {"boundaries__y": "slip"}, {**WALLS, "bodies": ROD}])
    return {**held, "fluid__force": [0.0, -gravity], "initial__pressure": start}


def creeping(rng):
    held = rng.choice([{"boundaries__y": "wall"}, {"bodies": ROD}])
    force = [10 ** rng.uniform(-9, -2), 0.0]
    return {**held, "fluid__force": force, "fluid__viscosity": rng.uniform(0.03, 0.15)}


def decaying(rng):
    flow = {"initial__velocity": VORTICES, "fluid__viscosity": rng.uniform(0.08, 0.15)}
    return {**rng.choice([{}, WALLS]), **flow, "time__steps": 4000}


def turbulent(rng):
    stirred = {"fluid__force": '["0.5*sin(4*pi*y)", 0.0]', "initial__velocity": VORTICES}
    return {
        **rng.choice([stirred, CAVITY, WAKE]),
        "domain__cells": [32, 32],
        "fluid__viscosity": rng.uniform(0.001, 0.002),
        "initial__noise": 0.1,
        "initial__seed": rng.randrange(1000),
        "reference__velocity": 2.0,
        "lbm__collision": "regularized",
    }


@pytest.mark.parametrize("flow", [at_rest, hydrostatic, creeping, decaying, turbulent])
def test_clean_runs_raise_no_alarm(suite, flow):
    rng, error, drift = random.Random(flow.__name__), 0.0, 0.0
    for trial in range(40):
        tier, solver = ["f32", "df64"][trial % 2], ["lbm", "fvm"][trial // 2 % 2]
        window = rng.choice([5, 20, 20])
        settings = {
            "solver": solver,
            "time__steps": 1000,
            "lbm__collision": rng.choice(["trt", "bgk", "regularized"]),
            "validate__window": window,
            "validate__every": window * rng.choice([1, 1, 7]),
            "validate__tile": rng.choice([0, 8]),
            **flow(rng),
            **LIGHT,
        }
        report = suite.run(SQUARE, *HALVES, "--tiers", f"{tier},f64", **settings).report
        validation = report["validation"]
        assert report["status"] == "ok" and validation["windows"] > 5, settings
        error = max(error, validation["max_error"] / validation["tolerance"])
        drift = max(drift, validation["drift"] / validation["max_drift"])
    suite.note(
        f"40 clean runs, {flow.__name__.replace('_', ' ')}",
        f"at most {error:.2g} of the tolerance and {drift:.2g} of the drift's limit",
    )


CHANNEL: Settings = {"boundaries__y": "wall", "fluid__force": [0.08, 0.0]}


@pytest.mark.parametrize("flow", ["channel", "cavity"])
def test_drift_estimates_the_error_of_a_long_steady_run(suite, flow):
    settings = {**{"channel": CHANNEL, "cavity": CAVITY}[flow], "time__steps": 1000000, **LIGHT}
    report = suite.run(SQUARE, *HALVES, validate__every=1000, **settings).report
    assert (report["status"], report["lanes"][0]["tier"]) == ("ok", "f32")
    exact = suite.run(SQUARE, *SINGLE, **{**settings, "time__steps": 50000}).results
    error = abs(report["results"]["kinetic_energy"] / exact["kinetic_energy"] - 1) / 2
    drift = report["validation"]["drift"]
    suite.note(f"f32 {flow}, a million steps", f"drift {drift:.2g}, true error {error:.2g}")
    assert error / 10 < drift < 1e-4


def test_kolmogorov_flow_is_chaotic(suite):
    noise = suite.run(EXAMPLES / "kolmogorov.cfg", *REDUNDANT, **LIGHT).report["noise"]
    suite.note("Kolmogorov flow", f"rate {noise['growth_rate']}, horizon {noise['horizon']}")
    assert noise["verdict"] == "chaotic" and 0.03 < noise["growth_rate"] < 0.10


def test_viscous_kolmogorov_flow_is_rounding(suite):
    run = suite.run(EXAMPLES / "kolmogorov.cfg", *REDUNDANT, fluid__viscosity=0.2, **LIGHT)
    suite.note("Viscous Kolmogorov flow, digits", str(run.report["noise"]["digits"]))
    assert run.report["noise"]["verdict"] == "rounding"


@pytest.mark.parametrize("case", sorted(EXAMPLES.glob("*.cfg")), ids=lambda path: path.stem)
def test_no_example_is_called_a_fault(suite, case):
    """Each for about 10^8 cell steps, or to its end."""
    plan = suite.run(case, *REDUNDANT, time__steps=1, **LIGHT).report
    steps = min(max(10**8 // plan["cells"], 100), 20000)
    for vary in [("--tiers", "f32,f64"), ("--tiers", "f64,f64", "--vary", "mirror-y")]:
        report = suite.run(case, *REDUNDANT, *vary, time__steps=steps, **LIGHT).report
        assert report["noise"]["verdict"] in ("identical", "rounding", "chaotic")
