"""What the tier f16s costs in accuracy, and that `fast` notices. See docs/validation.md."""

import benchmarks
import pytest
from harness import EXAMPLES, SINGLE

F16S = (*SINGLE, "--tiers", "f16s")
FAST = ("--policy", "fast", "--devices", "cpu:0,cpu:1")


@pytest.mark.parametrize("viscosity", [0.1, 0.02])
@pytest.mark.parametrize("width", [32, 64, 128])
def test_a_forced_channel_ends_right_under_fast(suite, width, viscosity):
    """In lattice units, for one time of diffusion across it, to a peak speed of 0.05."""
    force = 8 * viscosity * 0.05 / width**2
    case = f"""
    domain = {{ size = [16, {width}]; cells = [16, {width}]; }};
    fluid = {{ viscosity = {viscosity}; force = [{force}, 0.0]; }};
    boundaries = {{ y = "wall"; }};
    time = {{ dt = 1.0; end = {width**2 / viscosity}; }};
    """
    label, exact = f"Channel {width} wide, viscosity {viscosity}", 0.05 * 2 / 3
    unchecked = suite.run(case, *F16S).results["mean_velocity"][0]
    run = suite.run(case, *FAST)
    events = [f"{event['kind']} at {event['step']}" for event in run.report["validation"]["events"]]
    suite.note(f"{label}, unchecked f16s", f"{unchecked / exact - 1:+.1%}; under fast, {events}")
    suite.near(f"{label}, fast", run.results["mean_velocity"][0], exact, 0.01)


def describe_fast(suite, label, case, **settings):
    report = suite.run(case, *FAST, **settings).report
    validation = report["validation"]
    suite.note(
        f"{label}, under fast",
        f"ends in {report['lanes'][0]['tier']}; worst window {validation['max_error']:.2g}, "
        f"drift {validation['drift']:.2g}; {[event['step'] for event in validation['events']]}",
    )


def test_cavity(suite):
    error = benchmarks.cavity_error(suite.run(benchmarks.CAVITY, *F16S))
    describe_fast(suite, "Cavity, Re 1000", benchmarks.CAVITY)
    suite.below("f16s cavity, Re 1000", error, 0.05)


def test_steady_cylinder(suite):
    run = suite.run(benchmarks.schaefer_turek(0.2, 20.0), *F16S, lbm__velocity=0.05)
    drag = run.results["bodies"][0]["drag_coefficient"]
    suite.near("f16s 2D-1, drag", drag, benchmarks.STEADY_DRAG, 0.05)


def test_shedding_cylinder(suite):
    run = suite.run(benchmarks.schaefer_turek(1.0, 9.0), *F16S, lbm__velocity=0.05)
    body = run.results["bodies"][0]
    drag = body["statistics"]["drag_coefficient"]["max"]
    suite.near("f16s 2D-2, Strouhal number", body["strouhal"], benchmarks.SHEDDING_STROUHAL, 0.05)
    suite.near("f16s 2D-2, peak drag", drag, benchmarks.SHEDDING_PEAK_DRAG, 0.05)


def test_couette_torque(suite):
    torque = suite.run(EXAMPLES / "couette.cfg", *F16S).results["bodies"][0]["torque"][2]
    describe_fast(suite, "Couette cell", EXAMPLES / "couette.cfg")
    suite.near("f16s Couette cell, torque", torque, benchmarks.COUETTE_TORQUE, 0.05)


def test_permeability(suite):
    def permeability(*options):
        return suite.run(EXAMPLES / "porous.cfg", *options).results["permeability"]

    exact = permeability(*SINGLE)
    suite.note("f16s porous sample, against f64", f"{permeability(*F16S) / exact - 1:+.3%}")
    suite.near("Porous sample under fast", permeability(*FAST), exact, 0.01)
