"""Womersley's oscillating flow in a pipe, however it is driven."""

import numpy as np
import pytest
from harness import SINGLE

ALPHA = 4.0
VISCOSITY = 2 * np.pi / ALPHA**2
PIPE = """
domain = {{ size = [{length}, 2.25, 2.25]; cells = [{cells}, 36, 36];
           origin = [0, -1.125, -1.125]; }};
fluid = {{ viscosity = {viscosity}; density = 1.0; {force} }};
bodies = ({{ shape = "cylinder"; axis = "x"; center = [0, 0, 0]; radius = 1.0; invert = true; }});
boundaries = {{ y = "wall"; z = "wall"; {ends} }};
reference = {{ velocity = 0.3; }};
time = {{ end = 4.0; }};
output = {{ fields = 0; probes = ([{at}, 0, 0], [{at}, 0.5, 0], [{at}, 0, 0.8]); }};
"""


def bessel(order, argument):
    angles = (np.arange(200) + 0.5) * np.pi / 200
    return np.mean(np.cos(order * angles - np.multiply.outer(argument, np.sin(angles))), axis=-1)


K = ALPHA * 1j**1.5
# For an acceleration of exp(2 pi i t).
PROFILE = (1 - bessel(0, K * np.array([0, 0.5, 0.8])) / bessel(0, K)) / (2j * np.pi)
FLOW = np.pi * (1 - 2 * bessel(1, K) / (K * bessel(0, K))) / (2j * np.pi)
OUTLET = 'x_max = "outlet"; x_min = '
DRIVES = {
    "force": (0.125, 'force = ["cos(2*pi*t)", 0, 0];', "", 1),
    "pressure": (1.0, "", OUTLET + '{ type = "outlet"; pressure = "cos(2*pi*t)"; };', 1),
    "flow rate": (
        3.0,
        "",
        OUTLET + '{ type = "inlet"; flow_rate = "0.3*sin(2*pi*t)"; };',
        -0.3j / FLOW,
    ),
}


@pytest.mark.parametrize("drive", DRIVES)
@pytest.mark.parametrize("solver", ["lbm", "fvm"])
def test_womersley(suite, solver, drive):
    length, force, ends, amplitude = DRIVES[drive]
    sizes = {"length": length, "cells": round(16 * length), "at": 0.65 * length}
    case = PIPE.format(viscosity=VISCOSITY, force=force, ends=ends, **sizes)
    probes = suite.run(case, *SINGLE, "--tiers", "f32", solver=solver).table("probes")
    found = []
    for probe in range(3):
        rows = probes[(probes["probe"] == probe) & (probes["time"] > 3)]
        turn = 2 * np.pi * rows["time"]
        basis = np.stack([np.cos(turn), -np.sin(turn), np.ones_like(turn)], axis=1)
        found.append(complex(*np.linalg.lstsq(basis, rows["ux"], rcond=None)[0][:2]))
    ratio = np.array(found) / (amplitude * PROFILE)
    label = f"{solver.upper()} Womersley by {drive}"
    suite.below(f"{label}, amplitude", np.abs(np.abs(ratio) - 1).max(), 0.02)
    suite.below(f"{label}, phase in radians", np.abs(np.angle(ratio)).max(), 0.02)
