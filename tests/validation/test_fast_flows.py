"""LBM's default settings at high Reynolds numbers. See docs/validation.md."""

import numpy as np
import pytest
from harness import EXAMPLES, SINGLE

F32 = (*SINGLE, "--tiers", "f32")
NO_FILES = {"output__fields": 0, "output__checkpoint": 0}


@pytest.mark.parametrize("tunnel", [False, True], ids=["periodic", "tunnel"])
@pytest.mark.parametrize("cells", [[200, 100], [48, 24, 24]], ids=["2-D", "3-D"])
def test_stream_stays_uniform_at_re_1e6(suite, cells, tunnel):
    stream, noise = ([1.0, 0.0, 0.0] if tunnel else [0.8, 0.5, 0.3])[: len(cells)], 1e-4
    sides = 'y = "slip"; z = "slip";' if len(cells) == 3 else 'y = "slip";'
    ends = f'x_min = {{ type = "inlet"; velocity = {stream}; }}; x_max = "outlet"; {sides}'
    case = f"""
    domain = {{ size = {[2.0, 1.0, 1.0][: len(cells)]}; cells = {cells}; }};
    fluid = {{ viscosity = 1e-6; }};
    initial = {{ velocity = {stream}; noise = {noise}; }};
    boundaries = {{ {ends if tunnel else ""} }};
    time = {{ steps = 20000; }};
    """
    velocity = suite.run(case, *F32).field("velocity")[..., : len(cells)]
    label = f"LBM {len(cells)}-D {'tunnel' if tunnel else 'box'}, Re 1e6, share of the noise left"
    suite.below(label, np.abs(velocity - stream).max() / noise, 1)


# T. A. Johnson and V. C. Patel (1999), read from their graph.
SPHERE_DRAG = {100: 1.102, 300: 0.656}


def sphere(reynolds: int, across: int, quarter: bool, end: float) -> str:
    """A half or a quarter of a sphere of diameter 1. Open sides disturb it less than walls."""
    size = [10.0, 2.5 if quarter else 5.0, 2.5]
    return f"""
    domain = {{ size = {size}; cells = {[round(across * length) for length in size]};
                origin = [-4.0, {2.5 - size[1]}, 0.0]; }};
    fluid = {{ viscosity = {1 / reynolds}; }};
    reference = {{ velocity = 1.0; length = 1.0; area = {np.pi / (16 if quarter else 8)}; }};
    initial = {{ velocity = [1.0, 0.0, 0.0]; }};
    boundaries = {{ x_min = {{ type = "inlet"; velocity = [1.0, 0.0, 0.0]; }}; x_max = "outlet";
                    y_min = "{"slip" if quarter else "outlet"}"; y_max = "outlet";
                    z_min = "slip"; z_max = "outlet"; }};
    bodies = ({{ shape = "sphere"; center = [0.0, 0.0, 0.0]; radius = 0.5; }});
    time = {{ end = {end}; }};
    output = {{ average_from = {0.65 * end}; }};
    """


def check_drag(suite, run, reynolds):
    drag = run.results["bodies"][0]["statistics"]["drag_coefficient"]["mean"]
    suite.near(f"LBM sphere, Re {reynolds}, drag", drag, SPHERE_DRAG[reynolds], 0.03)


def test_sphere_at_re_100(suite):
    """The wake is steady, and symmetric about its axis."""
    check_drag(suite, suite.run(sphere(100, 20, True, 25), *F32, **NO_FILES), 100)


def test_sphere_at_re_300(suite):
    """The wake sheds, and keeps one plane of symmetry. A gust across it starts that."""
    gust = '["1", "0.3 * exp(-(x - 1)^2 - y^2 - z^2)", "0"]'
    case = sphere(300, 24, False, 45)
    run = suite.run(case, *F32, **NO_FILES, initial__velocity=gust)
    lift = run.results["bodies"][0]["statistics"]["lift_coefficient"]
    suite.note("LBM sphere, Re 300, lift", f"{lift['min']:.3f} to {lift['max']:.3f}")
    check_drag(suite, run, 300)


# The High-Order CFD Workshop's case C3.5, spectral on 512^3: the peak of -dE/dt, at time 9.
VORTEX_PEAK = 0.012855


def test_vortex_at_re_1600(suite):
    run = suite.run(
        EXAMPLES / "taylor-green.cfg",
        *F32,
        **NO_FILES,
        domain__cells=[96, 96, 96],
        fluid__viscosity=1 / 1600,
        time__end=11,
        output__every=24,
    )
    series = run.table("series")
    decay = -np.gradient(series["kinetic_energy"], series["time"])
    suite.near("LBM vortex, peak of -dE/dt", decay.max(), VORTEX_PEAK, 0.1)
    suite.near("LBM vortex, time of that peak", series["time"][decay.argmax()], 9, 0.1)
