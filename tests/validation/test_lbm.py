"""The lattice Boltzmann solver against published and exact results. See docs/validation.md."""

import math

import benchmarks
import pytest
from harness import EXAMPLES, SINGLE

F32 = (*SINGLE, "--tiers", "f32")


def test_cavity_in_split_mode(suite):
    run = suite.run(benchmarks.CAVITY, "--policy", "split", solver="lbm")
    with suite.picture("lbm-cavity", 7.5, 3) as figure:
        benchmarks.draw_cavity(figure, run)
    validation = run.report["validation"]
    assert validation["windows"] > 0 and validation["max_error"] > 0
    suite.below("LBM cavity, df64 windows against f64", validation["max_error"], 1e-11)
    suite.below("LBM cavity, Re 1000, TRT", benchmarks.cavity_error(run), 0.01)


def test_cavity_regularized(suite):
    run = suite.run(benchmarks.CAVITY, *F32, solver="lbm", lbm__collision="regularized")
    suite.below("LBM cavity, Re 1000, regularised", benchmarks.cavity_error(run), 0.01)


def test_cavity_is_stable_at_re_5000(suite):
    run = suite.run(
        benchmarks.CAVITY,
        *F32,
        solver="lbm",
        lbm__collision="regularized",
        fluid__viscosity=2e-4,
        time__end=300,
    )
    suite.below("LBM cavity, Re 5000, largest Mach number", run.results["max_mach"], 0.2)


@pytest.mark.parametrize("viscosity", [0.01, 0.001])
def test_cavity_keeps_its_mass_in_f32(suite, viscosity):
    run = suite.run(
        benchmarks.CAVITY, *F32, solver="lbm", fluid__viscosity=viscosity, time__steps=100000
    )
    label = f"LBM cavity, Re {1 / viscosity:.0f}, f32 mass drift in 100,000 steps"
    suite.below(label, abs(run.results["mass_drift"]), 1e-6)


def test_taylor_green_is_second_order(suite):
    benchmarks.check_taylor_green_order(suite, "lbm")


def test_steady_cylinder(suite):
    run = suite.run(benchmarks.schaefer_turek(0.2, 20.0), *F32, solver="lbm", lbm__velocity=0.05)
    body, (front, back) = run.results["bodies"][0], run.last_probes()["p"]
    suite.note("LBM 2D-1, lift", f"{body['lift_coefficient']:.5g}, for {benchmarks.STEADY_LIFT}")
    suite.near("LBM 2D-1, drag", body["drag_coefficient"], benchmarks.STEADY_DRAG, 0.01)
    suite.near("LBM 2D-1, pressure drop", front - back, benchmarks.STEADY_PRESSURE_DROP, 0.02)


def test_shedding_cylinder(suite):
    run = suite.run(benchmarks.schaefer_turek(1.0, 9.0), *F32, solver="lbm", lbm__velocity=0.05)
    with suite.picture("lbm-cylinder", 7.5, 1.6) as figure:
        benchmarks.draw_speed(figure, figure.subplots(), run, (0, 2.2, 0, 0.41))
    body = run.results["bodies"][0]
    drag, lift = (body["statistics"][f"{name}_coefficient"]["max"] for name in ("drag", "lift"))
    suite.note("LBM 2D-2, peak lift", f"{lift:.5g}, for {benchmarks.SHEDDING_PEAK_LIFT}")
    suite.near("LBM 2D-2, Strouhal number", body["strouhal"], benchmarks.SHEDDING_STROUHAL, 0.02)
    suite.near("LBM 2D-2, peak drag", drag, benchmarks.SHEDDING_PEAK_DRAG, 0.02)


@pytest.mark.parametrize("tier", ["f64", "f32"])
def test_couette_torque(suite, tier):
    run = suite.run(EXAMPLES / "couette.cfg", *SINGLE, "--tiers", tier)
    drift = f"{run.results['mass_drift']:.2g} in {run.report['steps']} steps"
    suite.note(f"LBM Couette cell, {tier} mass drift", drift)
    torque = run.results["bodies"][0]["torque"][2]
    suite.near(f"LBM Couette cell, {tier} torque", torque, benchmarks.COUETTE_TORQUE, 0.005)


# A. A. Zick and G. M. Homsy (1982): the drag on a simple cubic array of spheres, over Stokes's.
ARRAY_DRAG = {0.027: 2.008, 0.064: 2.810, 0.125: 4.292, 0.216: 7.442, 0.343: 15.4, 0.45: 28.1}


@pytest.mark.parametrize("fraction", ARRAY_DRAG)
def test_sphere_array(suite, fraction):
    radius = (3 * fraction / (4 * math.pi)) ** (1 / 3)
    exact = 1 / (6 * math.pi * radius * ARRAY_DRAG[fraction])
    case = f"""
    solver = "lbm";
    domain = {{ size = [1.0, 1.0, 1.0]; cells = [64, 64, 64]; }};
    fluid = {{ viscosity = 1.0; density = 1.0; force = [{0.05 / exact}, 0.0, 0.0]; }};
    bodies = ({{ name = "ball"; shape = "sphere"; center = [0.5, 0.5, 0.5]; radius = {radius}; }});
    lbm = {{ tau = 1.5; }};
    time = {{ end = 2.0; steady = 1e-3; }};
    """
    run = suite.run(case, *F32)
    assert run.results["converged"]
    suite.near(f"LBM sphere array, {fraction} solid", run.results["permeability"], exact, 0.02)


def test_voxel_slit_at_any_tau(suite):
    (suite.scratch / "slit.raw").write_bytes(bytes([1] * 16 + [0] * 4 * 24 + [1] * 16))
    case = """
    solver = "lbm";
    domain = { size = [4.0, 32.0]; cells = [4, 32]; };
    fluid = { viscosity = 1.0; density = 1.0; force = [1e-5, 0.0]; };
    bodies = ({ name = "walls"; shape = "voxels"; file = "slit.raw"; solid = 1; });
    time = { end = 1500.0; };
    """
    found = [
        suite.run(case, *SINGLE, lbm__tau=tau).results["permeability"] for tau in (0.6, 1, 1.5, 2)
    ]
    suite.below("LBM voxel slit, spread for tau 0.6 to 2", max(found) / min(found) - 1, 1e-6)
    suite.near("LBM voxel slit, permeability", found[0], 24**3 / 12 / 32, 0.001)
