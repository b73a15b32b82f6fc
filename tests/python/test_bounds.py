"""Models that are hard on a bound, against long doubles."""

import numpy as np
import orchestrate
import pytest
from models import REAL, Rod, error_and_bound


class Recurrence(orchestrate.Model):
    def __init__(self, first, step, result=lambda x: x[0]):
        self.first, self.step, self.result = np.array(first, np.float64), step, result

    def start(self, tier, device):
        return {"x": self.first.astype(REAL[tier])}

    def advance(self, state, steps):
        with np.errstate(all="ignore"):
            for _ in range(steps):
                state["x"] = self.step(state["x"])
        return state

    def observe(self, state):
        return {"x": self.result(state["x"])}

    def exact(self, steps):
        return float(self.result(self.advance({"x": self.first.astype(np.longdouble)}, steps)["x"]))


def toppling(seed):
    """From just beside 2, which is unstable, to 3."""
    return Recurrence([2 + seed], lambda x: x + 0.05 * (x - 2) * (3 - x))


def lorenz_96(x):
    return x + 0.01 * ((np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 8)


@pytest.mark.parametrize("policy", ["auto", "split"])
@pytest.mark.parametrize(
    ("model", "steps"),
    [
        *((toppling(1e-8), steps) for steps in (250, 340, 420)),
        *((toppling(1e-13), steps) for steps in (450, 600)),
        *((Recurrence(8 + np.sin(np.arange(20)), lorenz_96), steps) for steps in (200, 450, 700)),
    ],
)
def test_a_bound_in_f64_covers_an_instability(model, steps, policy):
    report = orchestrate.run(model, steps=steps, policy=policy)
    error, bound = error_and_bound(report, "x", model.exact(steps))
    assert error <= bound
    if len(model.first) == 1 and steps != 450:  # by then it has hardly moved
        assert report["lanes"][0]["tier"] == "f64" and not report["validation"]["shadow"]["chaotic"]


def test_a_bound_in_f64_covers_a_flip_between_windows():
    flip = "step=50,cell=20:0,bit=45"
    report = orchestrate.run(Rod(), steps=400, policy="split", inject=flip, quiet=True)
    error, bound = error_and_bound(report, "heat", Rod().exact(400))
    assert 1e-6 < error <= bound and report["verdict"]["headline"] == "Too few digits"


@pytest.mark.parametrize("steps", [200, 203, 1000])
def test_chaotic_lanes_that_meet_by_chance_get_no_digits(steps):
    model = Recurrence([0.3], lambda x: 3.99 * x * (1 - x))
    report = orchestrate.run(model, steps=steps, policy="redundant", tiers="f32,f64")
    assert (
        report["noise"]["result_digits"]["x"] < 0.3 and report["uncertainty"]["x"]["rounding"] > 0.8
    )


def test_lanes_that_part_and_meet_again_claim_no_real_digits():
    """Muller's recurrence tends to 6, and in any precision ends at 100."""
    model = Recurrence(
        [2, -4], lambda x: np.append(x[1:], 111 - 1130 / x[1:] + 3000 / (x[1:] * x[:1]))
    )
    for options in {}, {"policy": "redundant", "tiers": "f32,f64"}:
        report = orchestrate.run(model, steps=100, **options)
        assert "rounding may have chosen this end" in report["verdict"]["caveat"]


def test_outgrowing_floats_is_no_fault():
    model = Recurrence([1], lambda x: x * 1.1)
    assert orchestrate.run(model, steps=1000)["results"]["x"] == pytest.approx(1.1**1000)
    report = orchestrate.run(model, steps=1000, policy="redundant", tiers="f32,f64")
    assert report.status == 3 and "outgrown floats" in report["error"]


@pytest.mark.parametrize("result", [lambda x: np.nan, lambda x: x[0] + x[1] - x[2]])
def test_a_result_without_digits_is_named_and_fails_a_demand(result):
    model = Recurrence([0.1, 0.7, 0.8], lambda x: x * 0.999, result)
    assert "No limit holds for x" in str(orchestrate.run(model, steps=100, quiet=True)["verdict"])
    assert orchestrate.run(model, steps=100, set={"validate.digits": 3}, quiet=True).status == 1
