"""The lattice Boltzmann solver against published and exact results. See docs/validation.md."""

import math

import benchmarks
import numpy as np
import pytest
from harness import EXAMPLES, SINGLE

F32 = (*SINGLE, "--tiers", "f32")


def draw_speed(figure, axes, run, extent):
    speed = np.linalg.norm(run.field("velocity")[0], axis=-1)
    speed = np.ma.masked_where(run.field("solid")[0] != 0, speed)
    figure.colorbar(axes.imshow(speed, origin="lower", extent=extent), label="speed")


def test_cavity_in_split_mode(suite):
    run = suite.run(benchmarks.CAVITY, "--policy", "split", solver="lbm")
    with suite.picture("lbm-cavity", 7.5, 3) as figure:
        flow, lines = figure.subplots(1, 2)
        draw_speed(figure, flow, run, (0, 1, 0, 1))
        velocity, centres = run.field("velocity")[0], (np.arange(128) + 0.5) / 128
        lines.plot(centres, velocity[:, 63:65, 0].mean(axis=1), label="ux on x = 0.5")
        lines.plot(centres, velocity[63:65, :, 1].mean(axis=0), label="uy on y = 0.5")
        published = np.concatenate([benchmarks.CAVITY_UX, benchmarks.CAVITY_UY])
        lines.plot(*published.T, "k.", label="Botella and Peyret")
        lines.legend(frameon=False)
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
    case = """
    solver = "lbm";
    domain = { size = [6.283185307179586, 6.283185307179586]; cells = [16, 16]; };
    fluid = { viscosity = 0.1; };
    initial = { velocity = ["sin(x) * cos(y)", "-cos(x) * sin(y)"];
                pressure = "(cos(2*x) + cos(2*y)) / 4"; };
    lbm = { tau = 0.56; };
    time = { end = 5.0; };
    """
    sizes, errors = [32, 64, 128], []
    for cells in sizes:
        run = suite.run(case, *SINGLE, domain__cells=[cells, cells])
        x = (np.arange(cells) + 0.5) * 2 * math.pi / cells
        exact = np.outer(np.cos(x), np.sin(x)) * math.exp(-0.2 * run.report["time"])
        found = run.field("velocity")[0, :, :, 0]
        errors.append(np.linalg.norm(found - exact) / np.linalg.norm(exact))
        suite.note(f"LBM Taylor-Green, error on {cells} cells", f"{errors[-1]:.3g}")
    suite.near("LBM Taylor-Green, order", -np.polyfit(np.log(sizes), np.log(errors), 1)[0], 2, 0.1)


def test_steady_cylinder(suite):
    run = suite.run(benchmarks.schaefer_turek(0.2, 20.0), *F32, solver="lbm", lbm__velocity=0.05)
    body, (front, back) = run.results["bodies"][0], run.last_probes()["p"]
    suite.note("LBM 2D-1, lift", f"{body['lift_coefficient']:.5g}, for {benchmarks.STEADY_LIFT}")
    suite.near("LBM 2D-1, drag", body["drag_coefficient"], benchmarks.STEADY_DRAG, 0.01)
    suite.near("LBM 2D-1, pressure drop", front - back, benchmarks.STEADY_PRESSURE_DROP, 0.02)


def test_shedding_cylinder(suite):
    run = suite.run(benchmarks.schaefer_turek(1.0, 9.0), *F32, solver="lbm", lbm__velocity=0.05)
    with suite.picture("lbm-cylinder", 7.5, 1.6) as figure:
        draw_speed(figure, figure.subplots(), run, (0, 2.2, 0, 0.41))
    body = run.results["bodies"][0]
    drag, lift = (body["statistics"][f"{name}_coefficient"]["max"] for name in ("drag", "lift"))
    suite.note("LBM 2D-2, peak lift", f"{lift:.5g}, for {benchmarks.SHEDDING_PEAK_LIFT}")
    suite.near("LBM 2D-2, Strouhal number", body["strouhal"], benchmarks.SHEDDING_STROUHAL, 0.02)
    suite.near("LBM 2D-2, peak drag", drag, benchmarks.SHEDDING_PEAK_DRAG, 0.02)


@pytest.mark.parametrize("tier", ["f64", "f32"])
def test_couette_torque(suite, tier):
    run = suite.run(EXAMPLES / "couette.cfg", *SINGLE, "--tiers", tier)
    inner, outer, viscosity, speed = 0.0163, 0.0553, 1260 * 1e-3, 0.5
    exact = -4 * math.pi * viscosity * (speed / inner) / (inner**-2 - outer**-2)
    drift = f"{run.results['mass_drift']:.2g} in {run.report['steps']} steps"
    suite.note(f"LBM Couette cell, {tier} mass drift", drift)
    suite.near(
        f"LBM Couette cell, {tier} torque", run.results["bodies"][0]["torque"][2], exact, 0.005
    )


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
    bodies = ({{ name = "sphere"; shape = "sphere"; center = [0.5, 0.5, 0.5]; radius = {radius}; }});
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
