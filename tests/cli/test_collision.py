"""The choice of LBM's collision, and the advice after an instability."""

import re

import pytest

SINGLE = "--policy single --devices cpu --tiers f32 --threads 1"
UNSTABLE = 3

TUNNEL = """
domain = { size = [2.0, 1.0]; cells = [32, 16]; };
fluid = { viscosity = 1e-6; };
initial = { velocity = [1.0, 0.0]; noise = 1e-4; };
boundaries = { x_min = { type = "inlet"; velocity = [1.0, 0.0]; }; x_max = "outlet"; y = "slip"; };
time = { end = 20.0; };
"""

# The jet between the two blocks is about six times as fast as the inflow.
NOZZLE = """
domain = { size = [6.0, 1.0]; cells = [120, 20]; };
fluid = { viscosity = 0.02; density = 1.0; };
boundaries = { x_min = { type = "inlet"; velocity = [1.0, 0.0]; ramp = 1.0; }; x_max = "outlet";
               y = "wall"; };
bodies = ({ shape = "box"; min = [1.0, 0.0]; max = [1.3, 0.4]; },
          { shape = "box"; min = [1.0, 0.6]; max = [1.3, 1.0]; });
time = { end = 5.0; };
"""


def collision(outcome):
    return re.findall(r'collision = "(\w+)"', (outcome.folder / "case.resolved.cfg").read_text())[0]


def test_the_default_suits_the_flow(run):
    fast = run(TUNNEL, SINGLE)
    assert (collision(fast), fast["warnings"]) == ("cumulant", [])
    assert fast["results.max_speed"] == pytest.approx(1, abs=5e-5)
    slow = run(TUNNEL, SINGLE, fluid__viscosity=0.01, lbm__collision="auto", time__steps=2)
    assert collision(slow) == "trt"
    again = run(fast.folder / "case.resolved.cfg", SINGLE)
    assert again["state_hash"] == fast["state_hash"]


def test_a_checkpoint_of_the_first_release_keeps_its_collision(run):
    """That release ran a case which named no collision as this one runs "trt", to the file."""
    whole = run(TUNNEL, SINGLE, lbm__collision="trt", time__steps=20)
    begun = run(TUNNEL, f"{SINGLE} --out old", lbm__collision="trt", time__steps=9)
    (begun.folder / "case.resolved.cfg").unlink()
    resumed = run(TUNNEL, f"{SINGLE} --out old --resume", time__steps=20)
    assert (collision(resumed), resumed["state_hash"]) == ("trt", whole["state_hash"])
    assert "cumulant" in resumed["warnings"][0]


def test_a_run_resumes_with_the_collision_that_was_chosen(run):
    whole = run(TUNNEL, SINGLE, time__steps=20)
    run(TUNNEL, f"{SINGLE} --out new", time__steps=9)
    run(TUNNEL, f"{SINGLE} --out new --resume", expect=2, lbm__collision="trt")
    resumed = run(TUNNEL, f"{SINGLE} --out new --resume", time__steps=20)
    assert (collision(resumed), resumed["state_hash"]) == ("cumulant", whole["state_hash"])


@pytest.mark.parametrize(
    "case, settings",
    [
        (TUNNEL, {"lbm.collision": "trt"}),
        (TUNNEL, {"lbm.collision": "bgk", "lbm.velocity": 0.4}),
        (NOZZLE, {}),
        (NOZZLE, {"time.dt": 0.005}),
        (NOZZLE, {"lbm.tau": 0.62, "lbm.collision": "cumulant"}),
    ],
    ids=["trt", "bgk-fast", "jet", "jet-dt", "jet-tau"],
)
def test_the_advice_after_an_instability_works(run, case, settings):
    advice = run(case, SINGLE, expect=UNSTABLE, **settings).stderr.split("went unstable")[1]
    advised = dict(re.findall(r'((?:lbm|time)\.\w+) = "?([\w.-]*\w)', advice))
    assert run(case, SINGLE, **{**settings, **advised})["warnings"] == []
