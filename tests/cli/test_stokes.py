"""Stokes resistance, on few points: against theory, under neutral changes, and checked."""

import struct

import numpy as np
import pytest
from cases import EXAMPLES
from conftest import long_runs

SINGLE = "--policy single"
SPHERE = """
solver = "stokes"; fluid = { viscosity = 0.5; density = 3.0; }; stokes = { points = 200; };
bodies = ({ name = "bead"; shape = "sphere"; radius = 2.0; center = [7, 0, 0]; });
"""
DRAG, TORQUE = 6 * np.pi * 1.5 * 2, 8 * np.pi * 1.5 * 8
MESH = """
solver = "stokes"; fluid = { viscosity = 1.0; density = 1.0; }; stokes = { points = 300; };
bodies = ({ shape = "stl"; file = "body.stl"; }); time = { steps = 3; };
"""


def triangles_of(name):
    layout = [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")]
    return np.fromfile(EXAMPLES / "data" / name, layout, offset=84)["corners"].astype(float)


BALL = triangles_of("sphere.stl") / 5


def solve_mesh(run, triangles, **keys):
    facets = b"".join(struct.pack("<12fH", 0, 0, 0, *each.ravel(), 0) for each in triangles)
    (run.scratch / "body.stl").write_bytes(bytes(80) + struct.pack("<I", len(triangles)) + facets)
    return run(MESH, SINGLE, **keys)


def matrix(outcome, body=0):
    return np.array(outcome[f"results.bodies.{body}.resistance"])


def doubts(outcome):
    return [doubt["kind"] for doubt in outcome["verdict.doubts"]]


def test_a_sphere_has_the_resistance_of_stokes_within_its_grid_error(run):
    outcome = run(SPHERE, "--grid-study --set stokes.points=320")
    exact = np.diag([DRAG] * 3 + [TORQUE] * 3)
    assert (outcome["verdict.headline"], doubts(outcome)) == ("Validated", [])
    assert outcome["validation.shadow.device"] == "cpu:1"
    assert (
        np.abs((matrix(outcome) - exact) / np.sqrt(np.outer(np.diag(exact), np.diag(exact)))).max()
        < 0.01
    )
    assert outcome["results.residual"] < 1e-13 and outcome["results.asymmetry"] < 1e-13
    for name, value in {"drag": DRAG, "torque": TORQUE}.items():
        error = abs(outcome[f"results.bodies.0.{name}.0"] - value)
        assert error < outcome[f"uncertainty.bodies.0.{name}.0.grid"] < 0.02 * value


def test_a_prolate_spheroid_has_the_drags_of_oberbeck(run):
    e = np.sqrt(3) / 2
    log = np.log((1 + e) / (1 - e))
    along = 32 * np.pi * e**3 / ((1 + e * e) * log - 2 * e)
    across = 64 * np.pi * e**3 / ((3 * e * e - 1) * log + 2 * e)
    drags = solve_mesh(run, BALL * [2, 1, 1])["results.bodies.0.drag"]
    assert drags == pytest.approx([along, across, across], rel=0.01)


def test_only_the_wetted_surface_counts(run):
    plain = np.diag(matrix(solve_mesh(run, BALL)))
    for triangles in (BALL[:, ::-1], np.vstack([BALL, 0.8 * BALL + 0.1])):
        found = np.diag(matrix(solve_mesh(run, triangles, bodies__0__center="[0,0,0]")))
        assert found == pytest.approx(plain, rel=0.004)


def test_the_centre_moves_the_matrix_as_mechanics_says(run):
    helix = triangles_of("helix.stl")
    first = matrix(solve_mesh(run, helix, bodies__0__center="[0,0,0]"))
    moved = matrix(solve_mesh(run, helix, bodies__0__center="[1,2,3]"))
    shift = np.eye(6)
    shift[:3, 3:] = np.cross([1, 2, 3], np.eye(3)).T
    assert moved == pytest.approx(shift.T @ first @ shift, abs=1e-7)


def test_a_screw_advances_by_its_hand(run):
    helix = triangles_of("helix.stl")
    right, left = (
        solve_mesh(run, helix * [1, 1, hand], bodies__0__center="[0,0,0]") for hand in (1, -1)
    )
    advance = right["results.bodies.0.advance_per_turn.0"]
    velocity = np.linalg.solve(matrix(right)[:3, :3], -matrix(right)[:3, 3])
    assert advance == pytest.approx(2 * np.pi * velocity[0]) and 1.9 < advance < 2.3
    assert left["results.bodies.0.advance_per_turn.0"] == pytest.approx(-advance, rel=0.03)


def test_two_spheres_each_move_while_the_other_rests(run):
    """Jeffrey and Onishi's X11 at four radii between the centres is 1.1695."""
    pair = "({shape=sphere; radius=2; center=[0,0,0]}, {shape=sphere; radius=2; center=[8,0,0]})"
    outcome = run(SPHERE, SINGLE, bodies=pair, stokes__points=500)
    assert [matrix(outcome, body)[0, 0] / DRAG for body in range(2)] == pytest.approx(
        [1.1695] * 2, rel=0.01
    )


@long_runs
def test_a_tube_raises_the_drag_as_haberman_and_sayre_found(run):
    outcome = run(SPHERE, SINGLE, stokes__tube="{radius=5; axis=z; center=[7,0,9]}", time__steps=3)
    assert outcome["results.bodies.0.drag.2"] / DRAG == pytest.approx(3.5816, rel=0.02)
    assert outcome["results.bodies.0.drag.0"] == pytest.approx(
        outcome["results.bodies.0.drag.1"], rel=0.005
    )


def test_threads_tiers_and_a_resume_change_only_rounding(run):
    whole = run(SPHERE, SINGLE)
    assert run(SPHERE, SINGLE + " --threads 1")["state_hash"] == whole["state_hash"]
    assert matrix(run(SPHERE, SINGLE + " --tiers df64")) == pytest.approx(matrix(whole), abs=1e-11)
    assert doubts(run(SPHERE, SINGLE + " --out part", time__steps=1)) == ["unconverged"]
    assert run(SPHERE, "--resume --out part")["state_hash"] == whole["state_hash"]


@pytest.mark.parametrize("flip", ["cell=9:0,bit=3", "array=points,word=5,bit=3"])
@pytest.mark.parametrize("policy", ["split", "redundant"])
def test_the_simulated_pair_heals_a_flip(run, policy, flip):
    expected = run(SPHERE, SINGLE + " --tiers df64", stokes__points=40)["state_hash"]
    run.simulate()
    healed = run(SPHERE, f"--policy {policy} --inject step=3,{flip}", stokes__points=40)
    assert [lane["tier"] for lane in healed["lanes"]] == ["df64", "f64"]
    assert (healed["status"], healed["state_hash"]) == ("recovered", expected)


@pytest.mark.parametrize("kernel", ["induce_velocities", "assemble_panel"])
def test_a_card_that_stores_zeros_gives_no_wrong_pass(run, kernel):
    expected = matrix(run(SPHERE, SINGLE, stokes__points=40))
    run.simulate(faults=f"0:zeros:kernel=stokes*/{kernel}")
    outcome = run(SPHERE, "--policy split", expect=None, stokes__points=40)
    assert outcome.status != 0 or matrix(outcome) == pytest.approx(expected, abs=1e-9)
    assert outcome.status == 0 or "cuda:0" in outcome.stderr


def test_doubts(run):
    assert doubts(run(SPHERE, SINGLE, stokes__points=60)) == ["small-body"]
    assert doubts(solve_mesh(run, BALL * [0.01, 1, 1])) == ["thin-body"]
    close = "({shape=sphere; radius=2}, {shape=sphere; radius=2; center=[4.6,0,0]})"
    assert doubts(run(SPHERE, SINGLE, bodies=close, stokes__points=400)) == ["narrow-gap"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"stokes__tube": "{radius=8; axis=y}"}, "reaches 9 from the tube's axis"),
        ({"bodies__1": "{shape=sphere; radius=1; center=[5,0,0]}"}, "touches a later one"),
        ({"bodies__0__shape": "stl"}, "radius does not apply to an STL mesh"),
        ({"stokes__points": 5}, "stokes.points"),
    ],
)
def test_bad_cases(run, keys, words):
    assert words in run.text(SPHERE, "plan", expect=2, **keys).stderr


def test_errors_that_the_gap_and_the_curvature_miss_are_doubted(run):
    """The drag is 19% low, and the needle's axial torque 3% high."""
    plug = run(SPHERE, SINGLE, stokes__points=500, stokes__tube__radius=2 / 0.7)
    assert "blocked-tube" in doubts(plug)
    assert doubts(solve_mesh(run, BALL * [40, 1, 1])) == ["thin-body"]
