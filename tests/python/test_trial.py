"""A model that breaks a rule is told which, no device is blamed, and no wrong digit passes."""

import itertools

import numpy as np
import orchestrate
import pytest
from lorenz import Lorenz
from models import REAL, Rod, Sheet, bare_loop

COUNT = itertools.count()
POLICIES = [{}, {"policy": "redundant", "tiers": "f64,f32"}, {"policy": "ensemble", "members": 2}]


class Noisy(Sheet):
    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(5)

    def step(self, u):
        return super().step(u) + 1e-8 * self.random.standard_normal(u.shape, u.dtype)


class Clocked(Sheet):
    time = 0

    def step(self, u):
        self.time += 1
        return super().step(u) + 1e-4 * self.time


class Multistep(Sheet):
    def start(self, tier, device):
        self.earlier = None
        return super().start(tier, device)

    def step(self, u):
        change = super().step(u) - u
        earlier, self.earlier = change if self.earlier is None else self.earlier, change
        return u + 1.5 * change - 0.5 * earlier


@pytest.mark.parametrize("options", POLICIES)
@pytest.mark.parametrize("kind", [Noisy, Clocked, Multistep])
def test_one_that_does_not_repeat_runs_unchecked_and_undisturbed(kind, options):
    report = orchestrate.run(kind(), steps=50, **options)
    verdict = report["verdict"]
    assert verdict["headline"] == "Unchecked" and report["validation"]["events"] == []
    assert "not repeatable" in verdict["evidence"] and "no windows" in verdict["caveat"]
    assert {"windows", "rounding"} < set(report["model"]["missing_checks"])
    assert report["uncertainty"]["spread"]["rounding"] is None
    assert np.array_equal(report.fields()["u"], bare_loop(kind(), 50)["u"])


def test_digits_that_cannot_be_measured_cannot_be_demanded():
    with pytest.raises(orchestrate.InputError, match="was not repeatable"):
        orchestrate.run(Noisy(), steps=50, set={"validate.digits": 3})


class Atomic(Sheet):
    """Its sums are in any order."""

    random = np.random.default_rng(0)

    def step(self, u):
        terms = [0.96 * u] + [0.01 * np.roll(u, by, axis) for by in (1, -1) for axis in (0, 1)]
        return sum(terms[index] for index in self.random.permutation(5))


@pytest.mark.parametrize("options", [*POLICIES, {"policy": "redundant"}])
def test_atomics_are_checked_to_rounding(options):
    report = orchestrate.run(Atomic(), steps=300, **options)
    assert report["verdict"]["headline"] in ("Validated", "Rounding")
    assert report["model"]["repeatable"] == "to-rounding" and not report["portable_bits"]
    assert "not repeatable bit for bit" in report["verdict"]["caveat"]


class Promoted(Sheet):
    def step(self, u):
        return super().step(u.astype(np.float64))


class RoundedAtTheEnd(Sheet):
    def advance(self, state, steps):
        wide = super().advance({"u": state["u"].astype(np.float64)}, steps)
        return {"u": wide["u"].astype(state["u"].dtype)}


@pytest.mark.parametrize("kind", [Promoted, RoundedAtTheEnd])
def test_f32_that_computes_in_f64_is_noticed(kind):
    report = orchestrate.run(kind(), steps=100, quiet=True)
    assert "claims f32 but computes in f64" in report["verdict"]["caveat"]
    assert "f32-arithmetic" in report["model"]["missing_checks"]
    in_f64 = orchestrate.run(kind(), steps=100, policy="split", quiet=True)
    assert 0 < in_f64["uncertainty"]["spread"]["rounding"] < 1e-12


@pytest.mark.parametrize("wide", [False, True])
def test_so_is_one_that_rounds_after_every_step(wide):
    def step(u):
        u = u.astype(np.float64) if wide else u
        return 0.99 * np.roll(u, 1, 1) + np.cos(u) / 70

    model = stepping(step)
    assert ("claims f32 but" in str(orchestrate.plan(model, steps=100)).replace("\n", " ")) == wide


class Narrow(Sheet):
    def step(self, u):
        return super().step(u.astype(np.float32)).astype(u.dtype)


class NarrowChange(Sheet):
    def step(self, u):
        single = u.astype(np.float32)
        return u + 0.01 * (np.roll(single, 1, 0) - single).astype(u.dtype)


@pytest.mark.parametrize("policy", ["auto", "split", "redundant"])
@pytest.mark.parametrize("kind", [Narrow, NarrowChange])
def test_f64_that_computes_in_f32_gets_no_pass(kind, policy):
    verdict = orchestrate.run(kind(), steps=100, policy=policy)["verdict"]
    assert verdict["headline"] == "Unchecked" and "claims f64" in verdict["evidence"]


def stepping(function):
    return type("Stepping", (Sheet,), {"step": lambda self, u: function(u).astype(u.dtype)})()


HONEST = {
    "lorenz": Lorenz(),
    "rod": Rod(2000),
    "kinks": stepping(lambda u: u - 0.1 * np.maximum(u - np.roll(u, 1, 1), 0)),
    "jumps": stepping(lambda u: u * 0.9 + 0.13 * np.floor(u * 1.7)),
    "sensitive": stepping(lambda u: 1.5 + 0.5 * np.sin(1e4 * u)),
    "waves": stepping(lambda u: 0.9 * u + 0.1 * np.fft.irfft(np.fft.rfft(u) * 0.9).astype(u.dtype)),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_model_is_not_accused(name):
    assert orchestrate.plan(HONEST[name], steps=1000)["model"]["missing_checks"] == ["guard"]


def changed(**methods):
    return type("Changed", (Rod,), methods)()


def growing(self, state, steps, first_step):
    return {"T": np.append(state["T"], state["T"][:1])} if first_step > 30 else state


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (changed(advance=growing), r"shape of 'T' from \(63,\) to \(64,\)"),
        (changed(advance=lambda *_: None), r"must return a dict of \['T'\], not None"),
        (changed(advance=lambda _, state, steps: {"T": state["T"] * 1j}), "keeps its kind"),
        (changed(advance=lambda self, state, _: {"T": self.step(state["T"])}), "all its steps"),
        (changed(start=lambda *_: np.ones(3)), "a dict of arrays"),
        (changed(start=lambda *_: {"T": {"u": 1.0}}), "not be empty or a dict"),
        (changed(start=lambda *_: {"T": np.ones(3, np.float32)}), "jax_enable_x64"),
        (changed(observe=lambda _, state: {"T": state["T"].__imul__(2)[0]}), "observe changed"),
        (changed(observe=lambda *_: {"a": np.float32(1)}), "'a' is of float32"),
        (changed(observe=lambda *_: 1.0), "a dict of numbers"),
        (changed(observe=lambda *_: {"a.b": 1.0}), "no dot"),
        (changed(observe=lambda *_: {f"r{next(COUNT)}": 1}), "other results"),
        (changed(tiers=("df64",)), "need kernels in C"),
        (changed(scales={"t": 1}), "'t', which is not in"),
        (orchestrate.Model(), "lacks the method start"),
    ],
)
def test_a_mistake_is_named(model, message):
    with pytest.raises(orchestrate.InputError, match=message):
        orchestrate.run(model, steps=100)


def test_lanes_share_neither_the_first_arrays_nor_what_start_sets():
    class Careless(Sheet):
        def start(self, tier, device):
            self.scratch = np.empty_like(self.first, REAL[tier])
            return {"u": self.first}

        def step(self, u):
            np.copyto(self.scratch, super().step(u))
            u[...] = self.scratch
            return u

    with pytest.warns(orchestrate.RunWarning, match="start gave 'u' as float64"):
        report = orchestrate.run(Careless(), steps=200, policy="redundant", tiers="f64,f32")
    assert np.array_equal(report.fields()["u"], bare_loop(Sheet(), 200)["u"])


def test_a_start_that_was_made_in_f32_is_noticed():
    model = Sheet()
    model.first = model.first.astype(np.float32)
    with pytest.warns(orchestrate.RunWarning, match="only the digits of float32"):
        orchestrate.run(model, steps=10, policy="single")
