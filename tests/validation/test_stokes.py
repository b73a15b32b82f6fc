"""Stokes resistance at the default points, against theory and against LBM."""

import numpy as np
import pytest
from harness import SINGLE
from make_example_data import sphere

CASE = 'solver = "stokes"; fluid = { viscosity = 1.0; density = 1.0; }; bodies = (%s);'
BALL = CASE % '{ shape = "sphere"; radius = 1.0; }'
BODY = '{ shape = "stl"; file = "body.stl"; }'


def write_ellipsoid(suite, axes):
    layout = [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")]
    content = sphere(1.0, 6)
    facets = np.frombuffer(content, layout, offset=84).copy()
    facets["corners"] *= axes
    (suite.scratch / "body.stl").write_bytes(content[:84] + facets.tobytes())


def oberbeck_drags(axes):
    """By quadrature of his integrals, over the logarithm of their variable."""
    squares, step = np.square(axes), 0.01
    variable = np.exp(np.arange(-40, 60, step))[:, None]
    weights = step * variable / np.sqrt(np.prod(squares + variable, axis=1, keepdims=True))
    return 16 * np.pi / (weights * (1 + squares / (squares + variable))).sum(0)


def test_sphere(suite):
    body = suite.run(BALL).results["bodies"][0]
    suite.near("Stokes sphere, drag", body["drag"][0], 6 * np.pi, 0.01)
    suite.near("Stokes sphere, torque", body["torque"][0], 8 * np.pi, 0.01)


@pytest.mark.parametrize("length", [0.2, 2, 10])
def test_spheroid(suite, length):
    write_ellipsoid(suite, [length, 1, 1])
    drags = suite.run(CASE % BODY, *SINGLE).results["bodies"][0]["drag"]
    for axis, exact in enumerate(oberbeck_drags([length, 1, 1])[:2]):
        suite.near(f"Stokes spheroid {length}:1, drag along {'xy'[axis]}", drags[axis], exact, 0.01)


# W. L. Haberman and R. M. Sayre (1958): the drag on the axis of a tube, over Stokes's.
@pytest.mark.parametrize(
    ("ratio", "factor"), {0.1: 1.2633, 0.2: 1.6797, 0.3: 2.3697, 0.4: 3.5816}.items()
)
def test_sphere_in_a_tube(suite, ratio, factor):
    drag = suite.run(BALL, *SINGLE, stokes__tube__radius=1 / ratio).results["bodies"][0]["drag"][0]
    suite.near(f"Stokes sphere in a tube, ratio {ratio}", drag / (6 * np.pi), factor, 0.03)


def test_an_ellipsoid_against_lbm(suite):
    """Hasimoto's correction for a periodic array holds for any shape, to about (size / edge)^3."""
    write_ellipsoid(suite, [0.15, 0.11, 0.08])
    stokes = suite.run(CASE % BODY, "--grid-study")
    flow = f"""
    domain = {{ size = [1.0, 1.0, 1.0]; origin = [-0.5, -0.5, -0.5]; cells = [64, 64, 64]; }};
    fluid = {{ viscosity = 1.0; density = 1.0; force = [0.1, 0.0, 0.0]; }}; bodies = ({BODY});
    lbm = {{ tau = 1.2; }}; time = {{ end = 9.0; steady = 3e-4; }}; output = {{ fields = 0; }};"""
    lbm = suite.run(flow, *SINGLE, "--tiers", "f32", "--grid-study")
    permeability, size = lbm.results["permeability"], (0.15**2 + 0.11**2 + 0.08**2) / 3
    drag = 1 / (permeability + (2.8373 - 4 * np.pi / 3 * size) / (6 * np.pi))
    stated = drag**2 * lbm.report["uncertainty"]["permeability"]["grid"]
    stated += stokes.report["uncertainty"]["bodies"][0]["drag"][0]["grid"]
    expected = stokes.results["bodies"][0]["drag"][0]
    suite.near("Stokes ellipsoid, LBM's drag", drag, expected, stated / expected)
