"""Bodies that move, against exact solutions."""

import struct

import h5py
import numpy as np
import pytest
from test_scalar import column

SINGLE = "--policy single --tiers f32"
COUETTE = """
domain = { size = [2.2, 2.2]; cells = [66, 66]; origin = [-1.1, -1.1]; };
fluid = { viscosity = 0.1; density = 2.0; };
bodies = ({ shape = "cylinder"; center = [0, 0]; radius = 0.5; motion = { angle = "t"; }; },
          { shape = "cylinder"; center = [0, 0]; radius = 1.0; invert = true; });
time = { end = 4.0; };
"""
PADDLE = """
domain = { size = [1.0, 1.0, 1.0]; cells = [24, 24, 24]; origin = [-0.5, -0.5, -0.5]; };
fluid = { viscosity = 0.02; density = 1.0; };
bodies = ({ %s motion = { axis = [0, 1, 1]; angle = "2*t"; displacement = ["t", 0, 0]; }; });
reference = { velocity = 2.0; };
time = { end = 0.5; };
"""
HALF = np.array([0.3, 0.1, 0.2])


def write_box(path):
    facets = []
    for axis in range(3):
        u, v, w = np.roll(np.diag(HALF), -axis, axis=0)
        for side in (u, -u):
            corners = [side - v - w, side + v - w, side + v + w, side - v + w]
            facets += [corners[:3], [corners[0], *corners[2:]]]
    records = b"".join(struct.pack("<12fH", 0, 0, 0, *np.ravel(each), 0) for each in facets)
    path.write_bytes(bytes(80) + struct.pack("<I", 12) + records)


def test_a_turning_cylinder_has_couettes_torque(run):
    torques = [body["torque"][2] for body in run(COUETTE, SINGLE)["results.bodies"]]
    exact = 4 * np.pi * 0.2 * 0.25 / 0.75
    assert torques == pytest.approx([-exact, exact], rel=0.025)


def test_a_body_that_moves_with_the_fluid_feels_only_its_buoyancy(run):
    case = """domain = { size = [2.0, 2.0]; cells = [40, 40]; }; boundaries = { y = "slip"; };
    fluid = { viscosity = 0.05; density = 3.0; force = ["cos(t)", -2.0]; };
    reference = { velocity = 1.0; };
    bodies = ({ shape = "cylinder"; center = [1.8, 1]; radius = 0.4;
                motion = { displacement = ["1 - cos(t)", 0]; }; });
    time = { end = 2.0; };"""
    rows = run(case, SINGLE).rows("bodies.csv")[20:]
    weight = 2 * 3 * np.pi * 0.16
    assert column(rows, "fy") == pytest.approx(weight, rel=0.01)
    assert np.abs(column(rows, "fx")).max() < 0.02 * weight


def test_a_mesh_moves_as_the_box_that_it_is(run):
    write_box(run.scratch / "box.stl")
    box = run(PADDLE % f'shape = "box"; min = {list(-HALF)}; max = {list(HALF)};', SINGLE)
    mesh = run(PADDLE % 'shape = "stl"; file = "box.stl";', SINGLE)
    for load in ("force", "torque"):
        wanted = box[f"results.bodies.0.{load}"]
        assert mesh[f"results.bodies.0.{load}"] == pytest.approx(
            wanted, abs=0.002 * np.linalg.norm(wanted)
        )
    with h5py.File(max((mesh.folder / "fields").iterdir())) as file:
        solid = file["VTKHDF/PointData/solid"][:]
    assert solid.mean() == pytest.approx(8 * HALF.prod(), rel=0.15)
    assert solid[12, 12, 0] and solid[12, 12, 23] and not solid[12, 12, 12]


def test_fvm_refuses_it(run):
    assert "cannot move bodies" in run(COUETTE, expect=2, solver="fvm").stderr


PISTON = """
domain = { cells = [32, 8]; size = [4.0, 1.0]; };
fluid = { viscosity = 0.05; density = 1.0; };
boundaries = { x = "outlet"; y = "slip"; };
bodies = ({ shape = "box"; min = [1.5, -0.5]; max = [2.5, 1.5];
            motion = { displacement = ["0.05*(1 - cos(2*pi*t))", 0]; }; });
time = { end = 3.0; };
"""


def test_a_shaking_piston_feels_the_inertia_of_its_column_and_not_sound(run):
    force = run(PISTON, SINGLE)["results.bodies.0.force.0"]
    assert force == pytest.approx(-3 * 0.05 * (2 * np.pi) ** 2, rel=0.05)
    doubts = run(PISTON, SINGLE + " --set time.dt=0.005")["verdict.doubts"]
    assert any("sound is too slow" in doubt["message"] for doubt in doubts)


def test_a_body_that_leaves_is_doubted(run):
    leaving = PISTON.replace("0.05*(1 - cos(2*pi*t))", "t - 1 + exp(-t)").replace("3.0", "3.5")
    assert "lost-body" in [doubt["kind"] for doubt in run(leaving, SINGLE)["verdict.doubts"]]
