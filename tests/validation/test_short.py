"""Both solvers against known answers, on grids small enough for CI. See docs/validation.md."""

import math

import benchmarks
import pytest
from harness import EXAMPLES, SINGLE

F32 = (*SINGLE, "--tiers", "f32")
pytestmark = pytest.mark.parametrize("solver", ["lbm", "fvm"])


def test_order(suite, solver):
    benchmarks.check_taylor_green_order(suite, solver)


def test_cavity_while_audited(suite, solver):
    run = suite.run(benchmarks.CAVITY, "--devices", "cpu:0,cpu:1", solver=solver)
    assert run.report["status"] == "ok" and run.report["validation"]["windows"] > 0
    limit = {"lbm": 0.01, "fvm": 0.012}[solver]
    suite.below(f"{solver.upper()} cavity, Re 1000, auto", benchmarks.cavity_error(run), limit)


def test_steady_cylinder(suite, solver):
    case = benchmarks.schaefer_turek(0.2, {"lbm": 20.0, "fvm": 8.0}[solver])
    run = suite.run(case, *F32, solver=solver, lbm__velocity=0.05, domain__cells=[440, 82])
    label, (front, back) = f"{solver.upper()} 2D-1, 20 cells", run.last_probes()["p"]
    drag = run.results["bodies"][0]["drag_coefficient"]
    suite.near(f"{label}, drag", drag, benchmarks.STEADY_DRAG, 0.01)
    suite.near(f"{label}, pressure drop", front - back, benchmarks.STEADY_PRESSURE_DROP, 0.03)


def test_shedding_cylinder(suite, solver):
    across = {"lbm": 30, "fvm": 20}[solver]  # with 20 cells, LBM's peak drag is 3.1% too high
    cells = [22 * across, 41 * across // 10]
    run = suite.run(EXAMPLES / "cylinder.cfg", *F32, solver=solver, domain__cells=cells)
    label, body = f"{solver.upper()} 2D-2, {across} cells", run.results["bodies"][0]
    drag = body["statistics"]["drag_coefficient"]["max"]
    suite.near(f"{label}, Strouhal number", body["strouhal"], benchmarks.SHEDDING_STROUHAL, 0.02)
    suite.near(f"{label}, peak drag", drag, benchmarks.SHEDDING_PEAK_DRAG, 0.03)


def test_couette_torque(suite, solver):
    run = suite.run(EXAMPLES / "couette.cfg", *F32, solver=solver)
    torque = run.results["bodies"][0]["torque"][2]
    suite.near(f"{solver.upper()} Couette cell, torque", torque, benchmarks.COUETTE_TORQUE, 0.005)


def test_sphere_array(suite, solver):
    """In three dimensions: Zick and Homsy's drag, 4.292 times Stokes's, at an eighth solid."""
    radius = (3 * 0.125 / (4 * math.pi)) ** (1 / 3)
    exact = 1 / (6 * math.pi * radius * 4.292)
    case = f"""
    domain = {{ size = [1.0, 1.0, 1.0]; cells = [32, 32, 32]; }};
    fluid = {{ viscosity = 1.0; density = 1.0; force = [{0.05 / exact}, 0.0, 0.0]; }};
    bodies = ({{ shape = "sphere"; center = [0.5, 0.5, 0.5]; radius = {radius}; }});
    reference = {{ velocity = 0.1; }};
    lbm = {{ tau = 1.5; }};
    time = {{ end = 2.0; steady = 1e-3; }};
    """
    results = suite.run(case, *F32, solver=solver).results
    assert results["converged"]
    suite.near(f"{solver.upper()} sphere array, 32³ cells", results["permeability"], exact, 0.02)
