"""LBM's flows through several openings and long ducts, and what it says while they settle."""

import pytest
from cases import LIGHT, WAKE

SINGLE = "--policy single --tiers f32 --threads 1"

OPEN_STREAM = """
domain = { cells = [80, 60]; size = [16, 12]; };
fluid = { viscosity = 0.05; density = 1; };
boundaries = { x_min = { type = "inlet"; velocity = [1, 0]; }; x_max = "outlet"; y = "outlet"; };
time = { end = 60; };
output = { probes = ([12, 6]); };
"""

LONG_DUCT = """
domain = { cells = [360, 12]; size = [3e-3, 1e-4]; };
fluid = { viscosity = 1e-6; density = 1000; };
boundaries = { y = "wall"; x_min = { type = "inlet"; velocity = [1e-3, 0]; }; x_max = "outlet"; };
time = { end = 0.02; };
"""

ELBOW = """
domain = { cells = [24, 24]; size = [1, 1]; };
fluid = { viscosity = 0.02; density = 1; };
boundaries = { x_min = { type = "outlet"; pressure = 2; }; y_max = "outlet";
               x_max = "wall"; y_min = "wall"; };
bodies = ({ shape = "box"; min = [0, "1/3"]; max = ["2/3", 1]; });
reference = { velocity = 0.7; };
time = { steps = 10; };
"""


def kinds(outcome):
    return [doubt["kind"] for doubt in outcome["verdict.doubts"]]


def test_a_uniform_stream_does_not_leave_by_its_open_sides(run):
    outcome = run(OPEN_STREAM, SINGLE, **LIGHT)
    assert outcome["results.probes.0.velocity.0"] == pytest.approx(1, abs=0.02)
    assert kinds(outcome) == []


def test_a_long_duct_carries_its_flow_once_momentum_has_crossed_it(run):
    outcome = run(LONG_DUCT, SINGLE, **LIGHT)
    inlet, outlet = outcome["results.openings"]
    assert outlet["flow_rate"] == pytest.approx(1e-7, rel=0.01)
    assert inlet["pressure"] == pytest.approx(12 * 1e-3 * 1e-3 * 3e-3 / 1e-8, rel=0.04)
    assert kinds(outcome) == []


def test_a_duct_that_is_still_filling_is_doubted(run):
    assert "unsettled" in kinds(run(LONG_DUCT, SINGLE, time__end=0.002, lbm__tau=0.8, **LIGHT))


def test_unlike_outlets_are_warned_of_only_if_fluid_lies_between_them(run):
    assert not any("jumps" in warning for warning in run(ELBOW, "plan")["warnings"])
    assert any("jumps" in warning for warning in run(ELBOW, "plan", bodies="()")["warnings"])


def test_coefficients_that_lack_only_a_velocity_say_so(run):
    case = WAKE.replace("velocity = 1.0; length", "length")
    assert any("reference.velocity" in warning for warning in run(case, "plan")["warnings"])
