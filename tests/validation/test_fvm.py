"""The finite-volume solver against published and exact results. See docs/validation.md."""

import benchmarks
import numpy as np
import pytest
from harness import EXAMPLES, SINGLE

F32 = (*SINGLE, "--tiers", "f32")


def test_cavity(suite):
    run = suite.run(benchmarks.CAVITY, *SINGLE, solver="fvm")
    with suite.picture("fvm-cavity", 7.5, 3) as figure:
        benchmarks.draw_cavity(figure, run)
    suite.below("FVM cavity, Re 1000", benchmarks.cavity_error(run), 0.012)


@pytest.mark.parametrize(("tier", "limit"), [("f32", 1e-5), ("df64", 1e-10)])
def test_windows_and_divergence(suite, tier, limit):
    options = ("--policy", "split", "--tiers", f"{tier},f64")
    run = suite.run(benchmarks.CAVITY, *options, solver="fvm", time__steps=200, validate__every=20)
    assert run.report["validation"]["max_error"] > 0
    suite.below(f"FVM cavity, {tier} windows", run.report["validation"]["max_error"], limit)
    divergence = run.results["max_divergence"]
    suite.below(f"FVM cavity, {tier} divergence", divergence, 1e-5 if tier == "f32" else 1e-12)


def test_split_mode_catches_tf32(suite):
    def worst_window(matmul, status):
        run = suite.run(
            benchmarks.CAVITY,
            *("--policy", "split", "--tiers", "f32,f64"),
            status=status,
            solver="fvm",
            fvm__transform="dense",
            fvm__matmul=matmul,
            time__steps=200,
            validate__every=20,
        )
        return run.report["validation"]["max_error"]

    suite.below("FVM cavity, f32 windows with full products", worst_window("full", 0), 1e-5)
    damaged = worst_window("tf32", 1)
    suite.note("FVM cavity, f32 windows with TF32 products", f"{damaged:.3g}")
    assert damaged > 1e-5


def test_taylor_green_is_second_order(suite):
    benchmarks.check_taylor_green_order(suite, "fvm")


# The vortex at Re 1600 by a spectral method on 512^3 points: case C3.5 of the International
# Workshop on High-Order CFD Methods. Rows of time, kinetic energy and dissipation.
# fmt: off
VORTEX = np.array([
    (0, 0.125000, 0.000469), (1, 0.124515, 0.000519), (2, 0.123917, 0.000708),
    (3, 0.123024, 0.001127), (4, 0.121508, 0.002066), (5, 0.118436, 0.004127),
    (6, 0.113581, 0.005531), (7, 0.107025, 0.007365), (8, 0.098290, 0.010373),
    (9, 0.086404, 0.012855), (10, 0.074479, 0.011272), (11, 0.063665, 0.010098),
    (12, 0.054442, 0.008361), (13, 0.047194, 0.006336), (14, 0.041315, 0.005424),
    (15, 0.036439, 0.004332), (16, 0.032513, 0.003622), (17, 0.029085, 0.003228),
    (18, 0.026089, 0.002749), (19, 0.023596, 0.002249), (19.99, 0.021567, 0.001873),
])
# fmt: on


def test_vortex_at_re_1600(suite):
    run = suite.run(
        EXAMPLES / "taylor-green.cfg",
        *F32,
        solver="fvm",
        domain__cells=[128, 128, 128],
        fluid__viscosity=1 / 1600,
        time__end=20,
        output__every=8,
        output__fields=0,
    )
    series = run.table("series")
    with suite.picture("fvm-vortex", 7.5, 2.8) as figure:
        for column, name in enumerate(("kinetic_energy", "dissipation"), 1):
            axes = figure.add_subplot(1, 2, column, xlabel="time", title=name.replace("_", " "))
            axes.plot(series["time"], series[name], label="128³ cells")
            axes.plot(VORTEX[:, 0], VORTEX[:, column], "k.", label="spectral, 512³")
        axes.legend(frameon=False)
    off = np.interp(VORTEX[:, 0], series["time"], series["kinetic_energy"]) / VORTEX[:, 1] - 1
    peak = series[series["dissipation"].argmax()]
    suite.note("FVM vortex, peak dissipation", f"{peak['dissipation']:.4g} at {peak['time']:.2f}")
    suite.note("FVM vortex, energy at each time", " ".join(f"{share:+.2%}" for share in off))
    suite.below("FVM vortex, energy up to time 4", np.abs(off[VORTEX[:, 0] <= 4]).max(), 0.01)


def test_steady_cylinder(suite):
    run = suite.run(benchmarks.schaefer_turek(0.2, 8.0), *F32, solver="fvm")
    body, (front, back) = run.results["bodies"][0], run.last_probes()["p"]
    suite.note("FVM 2D-1, lift", f"{body['lift_coefficient']:.5g}, for {benchmarks.STEADY_LIFT}")
    suite.near("FVM 2D-1, drag", body["drag_coefficient"], benchmarks.STEADY_DRAG, 0.03)
    suite.near("FVM 2D-1, pressure drop", front - back, benchmarks.STEADY_PRESSURE_DROP, 0.03)


def test_shedding_cylinder(suite):
    run = suite.run(EXAMPLES / "cylinder.cfg", *F32, solver="fvm")
    with suite.picture("fvm-cylinder", 7.5, 1.6) as figure:
        benchmarks.draw_speed(figure, figure.subplots(), run, (0, 2.2, 0, 0.41))
    body = run.results["bodies"][0]
    drag, lift = (body["statistics"][f"{name}_coefficient"]["max"] for name in ("drag", "lift"))
    suite.note("FVM 2D-2, peak lift", f"{lift:.5g}, for {benchmarks.SHEDDING_PEAK_LIFT}")
    suite.near("FVM 2D-2, Strouhal number", body["strouhal"], benchmarks.SHEDDING_STROUHAL, 0.02)
    suite.near("FVM 2D-2, peak drag", drag, benchmarks.SHEDDING_PEAK_DRAG, 0.03)


def test_couette_torque(suite):
    run = suite.run(EXAMPLES / "couette.cfg", *F32, solver="fvm")
    torque = run.results["bodies"][0]["torque"][2]
    suite.near("FVM Couette cell, torque", torque, benchmarks.COUETTE_TORQUE, 0.005)
