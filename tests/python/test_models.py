"""A model in Python gets the policies, and its answers are those of its own bare loop."""

import array
import json
import sys
import traceback

import numpy as np
import orchestrate
import pytest
from conftest import output
from lorenz import Lorenz
from models import REAL, Rod, Sheet, bare_loop, error_and_bound


@pytest.mark.parametrize(
    ("options", "headline", "tier"),
    [
        ({}, "Validated", "f32"),
        ({"policy": "split"}, "Validated", "f64"),
        ({"policy": "redundant", "tiers": "f32,f64"}, "Rounding", "f32"),
        ({"policy": "ensemble", "members": 3}, "Rounding", "f32"),
    ],
)
def test_each_policy_bounds_the_error(options, headline, tier):
    report = orchestrate.run(Rod(), steps=400, **options)
    assert (report["verdict"]["headline"], report["lanes"][0]["tier"]) == (headline, tier)
    error, bound = error_and_bound(report, "heat", Rod().exact(400))
    assert error <= bound < (1e-5 if tier == "f32" else 1e-12)
    assert report["model"] == {"repeatable": "exactly", "missing_checks": ["guard"]}
    assert report.series["time"][-1] == 400 * Rod().dt
    if "members" not in options:
        assert np.array_equal(report.fields()["T"], bare_loop(Rod(), 400, tier)["T"])


@pytest.mark.parametrize("steps", [3000, 5000])
def test_lorenz_is_chaotic_at_its_known_rate(steps):
    report = orchestrate.run(Lorenz(), steps=steps, policy="redundant", tiers="f32,f64")
    assert report["noise"]["verdict"] == "chaotic"
    assert report["noise"]["growth_rate"] == pytest.approx(0.906, rel=0.25)


class Trickle(orchestrate.Model):
    def __init__(self, drop):
        self.drop = drop

    def start(self, tier, device):
        return {"level": np.full(4, 1000, REAL[tier])}

    def advance(self, state, steps):
        for _ in range(steps):
            state["level"] += self.drop
        return state

    def observe(self, state):
        return {"gain": float(state["level"][0]) - 1000}


@pytest.mark.parametrize("drop", [2e-5, 1e-9])
def test_increments_that_vanish_in_f32_escalate(drop):
    report = orchestrate.run(Trickle(drop), steps=5000)
    assert [event["kind"] for event in report["validation"]["events"]] == ["escalation"]
    error, bound = error_and_bound(report, "gain", 5000 * drop)
    assert error <= bound


@pytest.mark.parametrize("lane", [0, 1])
def test_a_flip_in_a_window_is_healed(lane):
    bit = 52 if lane else 22
    report = orchestrate.run(Sheet(), steps=400, inject=f"step=85,lane={lane},cell=3:4,bit={bit}")
    assert report["status"] == "recovered"
    assert np.array_equal(report.fields()["u"], bare_loop(Sheet(), 400, "f32")["u"])


class Capsule:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class Menagerie(orchestrate.Model):
    """Arrays of every kind, shape and order."""

    def __init__(self, wide):
        self.wide = wide

    def start(self, tier, device):
        real, random = REAL[tier], np.random.default_rng(0)
        self.turn = np.exp(np.array([0.1j], np.result_type(real, np.complex64)))
        return {
            "ρ u.x": np.asfortranarray(random.random((2, 5, self.wide)).astype(real)),
            "points": random.random((7, 3)).astype(real),
            "wave": self.turn * np.arange(1, 6, dtype=real),
            "count": 2**40,
            "key": np.array([2**32 - 1, 7], np.uint32),
            "mask": random.random((5, self.wide)) > 0.5,
            "buffer": array.array("f" if tier == "f32" else "d", [1, 2]),
            "capsule": Capsule(np.ones(2, real)),
        }

    def advance(self, state, steps):
        state["capsule"] = np.from_dlpack(state["capsule"])
        for _ in range(steps):
            for name in ("ρ u.x", "points", "buffer", "capsule"):
                state[name] = np.asarray(state[name]) * 0.99
            state["wave"] = state["wave"] * self.turn
            state["key"] = state["key"] * np.uint32(1664525) + np.uint32(1)
            state["count"], state["mask"] = state["count"] - 1, ~state["mask"]
        return state | {"capsule": Capsule(state["capsule"])}

    def observe(self, state):
        return {
            "=<b>": state["wave"][0],
            "centre": {"of": state["points"].mean(axis=0)},
            "count": state["count"],
            "odd": state["count"] % 2 == 1,
            "hidden": orchestrate.Result(1.5, main=False),
        }


@pytest.mark.parametrize("wide", [6, 9000])
def test_any_arrays_pass_through_a_checkpoint(wide):
    orchestrate.run(Menagerie(wide), steps=13, out="a")
    report = orchestrate.run(Menagerie(wide), steps=41, out="a", resume=True)
    assert (report["resumed_from"], report["verdict"]["headline"]) == (13, "Validated")
    expected = bare_loop(Menagerie(wide), 41, "f32")
    expected["capsule"] = np.from_dlpack(expected["capsule"])
    for name, values in report.fields().items():
        assert np.array_equal(values, expected[name]), name
        assert np.array_equal(values, orchestrate.load("a").fields()[name]), name
    assert report["results"]["count"] == 2**40 - 41 and report["results"]["odd"] is True
    assert report.series["=<b>.imag"][-1] == pytest.approx(np.sin(4.2), abs=1e-5)
    assert "hidden" not in str(report)


def test_an_ensemble_leaves_integers_alone():
    report = orchestrate.run(Menagerie(6), steps=20, policy="ensemble", members=3)
    assert np.array_equal(report.fields()["key"], bare_loop(Menagerie(6), 20)["key"])
    assert 5 < report["noise"]["digits"]["points"] < 7


def test_a_checkpoint_is_of_one_model():
    orchestrate.run(Rod(), steps=10, out="a")
    other = Rod()
    other.settings = {"conductivity": np.float32(2)}
    for model in (Rod(64), other):
        with pytest.raises(orchestrate.InputError, match="another case"):
            orchestrate.run(model, steps=20, out="a", resume=True)


class Broken(Rod):
    def advance(self, state, steps, first_step):
        state = super().advance(state, steps)
        if first_step + steps > 250:
            state["T"][:] = 7
            raise ZeroDivisionError("in the user's code")
        return state


@pytest.mark.parametrize("policy", ["single", "auto", "redundant"])
def test_an_exception_comes_back_and_the_checkpoint_stays_whole(policy):
    options = {"steps": 400, "out": "a", "policy": policy, "set": {"output.checkpoint": 100}}
    with pytest.raises(ZeroDivisionError) as raised:
        orchestrate.run(Broken(), **options)
    assert "raise ZeroDivisionError" in "".join(traceback.format_tb(raised.tb))
    assert orchestrate.load("a")["verdict"]["headline"] == "Failed"
    with pytest.warns(orchestrate.RunWarning, match="of the class broken"):
        report = orchestrate.run(Rod(), resume=True, **options)
    assert report["resumed_from"] == 200
    assert np.array_equal(
        report.fields()["T"], bare_loop(Rod(), 400, report["lanes"][0]["tier"])["T"]
    )


def test_an_unstable_model_returns_its_report():
    model = Rod()
    model.rate = 0.9
    model.step = np.errstate(all="ignore")(model.step)
    assert orchestrate.run(model, steps=2000, quiet=True).status == 3


class Complete(Sheet):
    def invariants(self, state):
        return {"the heat": state["u"].sum(dtype=np.float64)}

    def fields(self, state):
        return {"slope": np.roll(state["u"], 1, 0) - state["u"]}

    def doubts(self, state):
        return {"rough": "Use more cells"}

    def reflect(self, axis):
        return Complete(flip=1 - axis)

    def facts(self):
        return {"material": "copper"}


def test_an_invariant_heals_a_flip_between_windows():
    sparse = {"validate.every": 1000, "validate.shadow": 0}
    report = orchestrate.run(Complete(), steps=400, set=sparse, inject="step=200,cell=3:4,bit=22")
    assert "the heat did not balance" in report["validation"]["events"][0]["message"]
    assert np.array_equal(report.fields()["u"], bare_loop(Sheet(), 400, "f32")["u"])
    assert report["verdict"]["doubts"][0]["kind"] == "rough" and report["material"] == "copper"


def test_a_mirror_finds_a_lopsided_step():
    class Lopsided(Complete):
        def step(self, u):
            return super().step(u) + 1e-3 * (np.roll(u, 1, 1) - u)

        def reflect(self, axis):
            return Lopsided(flip=1 - axis)

    options = {"steps": 100, "policy": "redundant", "vary": "mirror-x"}
    assert orchestrate.run(Complete(), **options)["noise"]["digits"]["slope"] > 13
    assert orchestrate.run(Lopsided(), **options)["noise"]["verdict"] == "fault"


def test_a_grid_study_finds_the_grids_error():
    class Coarsened(Rod):
        def coarsen(self, ratio, duration):
            coarse = Coarsened(round((self.cells + 1) / ratio) - 1)
            steps = round(duration / coarse.dt)
            coarse.rate, coarse.dt = coarse.rate * duration / steps / coarse.dt, duration / steps
            return coarse, (self.cells + 1) / (coarse.cells + 1)

    report = orchestrate.run(Coarsened(47), steps=720, policy="split", grid_study=True)
    error = abs(report["results"]["heat"] - 2 / np.pi * np.exp(-(np.pi**2) * report["time"]))
    assert error < report["uncertainty"]["heat"]["grid"] < 1.5 * error


def test_a_workloads_route_chooses_the_tier():
    model = Rod()
    model.workload = "rod"
    for digits, tier in (5, "f32"), (12, "f64"):
        workloads = {"workloads": [{"name": "rod", "digits": digits}]}
        for policy in ("auto", "single"):
            lane = orchestrate.run(model, steps=40, policy=policy, set=workloads)["lanes"][0]
            assert lane["tier"] == tier and "workload rod is routed" in lane["reason"]
    with pytest.raises(orchestrate.InputError, match="no tier for its workload rod"):
        orchestrate.plan(
            model,
            steps=40,
            set={"workloads": [{"name": "rod", "digits": 15.9, "fma_sensitive": True}]},
        )


ON_CARDS = """
import json, orchestrate, models
given = set()
class OnCards(models.Rod):
    uses_cards = True
    def start(self, tier, device):
        given.add(f"{tier} {device}")
        return super().start(tier, device)
report = orchestrate.run(OnCards(), steps=60, devices="cuda:1,cuda:0", tiers="f32,f64")
print(json.dumps([dict(report), sorted(given)]))
"""


def test_a_model_that_drives_cards_is_told_which():
    report, given = json.loads(output(sys.executable, "-c", ON_CARDS, cards="rtx3090,titanv"))
    assert [lane["device"] for lane in report["lanes"]] == ["cuda:1", "cuda:0"]
    assert "cuda:0 replayed" in report["verdict"]["evidence"]
    assert "third-opinion" in report["model"]["missing_checks"]
    assert {"f64 cuda:0", "f64 cuda:1"} <= set(given)
    assert len([each for each in given if each.startswith("f32 cuda")]) == 1
