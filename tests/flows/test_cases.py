"""Ordinary flows under both solvers, against the right result that heads each file in cases/.

Here each runs only until it has settled. With ORCHESTRATE_LONG set, as scripts/validate does, each
runs as it is written, the large ones too, and those that could drift also run ten times as long.
"""

import csv
import json
import math
import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from properties import PROGRAM, faults_of
from pytest import approx

CASES = Path(__file__).parent / "cases"
LONG = "ORCHESTRATE_LONG" in os.environ
large = pytest.mark.skipif(not LONG, reason="for scripts/validate")
also_longer = pytest.mark.parametrize("times", [1, 10] if LONG else [1])


class Solver:
    def __init__(self, name, folder):
        self.name, self.folder, self.report = name, folder, {}
        self.outlet_settles = 30 if name == "lbm" else 8  # LBM's yields to sound at first

    def __call__(self, case, *settings, settled=None, times=1, options="", status=0):
        """Returns the results. `settled` is the time by which the flow has."""
        path = CASES / f"{case}.cfg"
        if times > 1:
            end = float(re.findall(r"end = ([\d.]+)", path.read_text())[0])
            settings += (f"time.end={times * end}", "time.steady=0")
        elif settled and not LONG:
            settings += (f"time.end={settled}",)
        options = options or "--policy single --tiers f32" + " --threads 1" * (not LONG)
        command = [PROGRAM, "--json", "--force", "--out", self.folder, *options.split()]
        for setting in (f"solver={self.name}", *settings):
            command += ["--set", setting]
        command += ["--devices", "cpu" if "single" in options else "cpu:0,cpu:1"]
        done = subprocess.run([*command, path], capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        self.report = json.loads(done.stdout) if status == 0 else {"error": done.stderr}
        return self.report.get("results")

    def field(self, name):
        with h5py.File(max((self.folder / "fields").glob("*.vtkhdf"))) as file:
            return file["VTKHDF/PointData"][name][0]

    def rows(self, name):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture(params=["lbm", "fvm"])
def solve(request, tmp_path):
    return Solver(request.param, tmp_path / "out")


def test_an_atmosphere_adds_only_to_the_pressure(solve):
    results = solve("atmospheric-outlet", "output.profile=x", settled=solve.outlet_settles)
    inlet, outlet = results["openings"]
    assert results["max_speed"] == approx(1, rel=0.01)
    assert (inlet["face"], inlet["area"], outlet["face"]) == ("x_min", approx(1), "x_max")
    assert (inlet["flow_rate"], outlet["flow_rate"]) == approx((-2 / 3, 2 / 3), rel=0.005)
    assert (inlet["pressure"], outlet["pressure"]) == approx((101327.4, 101325), abs=0.05)
    middle = 101325 + 0.8 * (3 - 36.5 / 24)
    assert float(solve.rows("profile.csv")[36]["p"]) == approx(middle, abs=0.05)
    assert solve.field("pressure")[12, 36] == approx(middle, abs=0.05)


def test_an_atmosphere_adds_no_lift(solve):
    body = solve("lift-at-one-atmosphere", settled=8)["bodies"][0]
    assert body["force"][1] == approx(-3.49, rel=0.03)


def test_inlets_that_balance_run(solve):
    assert solve("balanced-inlets")["mean_velocity"][0] == approx(1, rel=1e-3)


def test_inlets_that_do_not_are_refused(solve):
    solve("unbalanced-inlets", status=2)
    assert "bring in 1 and take out 0.9" in solve.report["error"]


def test_a_block_bears_the_fluid_above_it(solve):
    results = solve("block-on-floor", settled=0.5)
    assert results["bodies"][0]["force"][1] == approx(-2.25, rel=1e-4)
    assert results["probes"][0]["pressure"] == approx(4.5, rel=1e-4)
    assert results["permeability"] is None


def test_in_a_closed_tank_the_level_is_the_mean(solve):
    tank = ("boundaries.y_max=wall", "initial.pressure=100")
    results = solve("block-on-floor", *tank, settled=0.5)
    centroid = (0.5 - 0.125 * 0.125) / (1 - 0.125)
    assert results["probes"][0]["pressure"] == approx(100 + 6 * (centroid - 0.25))
    assert results["bodies"][0]["force"][1] == approx(-3 * (centroid - 0.25), rel=1e-4)

    solve("block-on-floor", *tank, "boundaries.y_max={type=wall; velocity=[1, 0]}", settled=1)
    assert solve.field("pressure")[solve.field("solid") == 0].mean(dtype=float) == approx(100)


def test_a_disc_on_the_floor_has_its_buoyancy(solve):
    disc = "bodies=({shape=sphere; center=[0.5, 0.25]; radius=0.25})"
    body = solve("block-on-floor", disc, settled=0.1)["bodies"][0]
    assert body["force"][1] == approx(6 * math.pi / 16, rel=0.02)


def test_a_rib_bears_the_pressure_on_its_top(solve):
    body = solve("rib-pressure-drop", settled=1)["bodies"][0]
    assert body["force"][1] == approx(-2.75, rel=0.02)


def test_gravity_pours_nothing_out_of_an_outlet(solve):
    for probe in solve("gravity-side-outlet", settled=solve.outlet_settles)["probes"]:
        assert probe["velocity"][:2] == approx([0.75, 0], abs=0.01)


def test_outlets_that_meet_with_unlike_pressures_get_a_warning(solve):
    for pressure, warns in ((0, True), (-2, False)):
        top = f"boundaries.y_max={{type=outlet; pressure={pressure}}}"
        solve("gravity-side-outlet", top, "time.steps=1")
        assert any("jumps by 2 " in warning for warning in solve.report["warnings"]) == warns


def test_water_in_a_cavity_does_not_feel_gravity(solve):
    assert solve("water-with-gravity")["probes"][0]["velocity"][0] == approx(-1e-3, rel=0.02)


def test_a_covered_inlet_delivers_its_flow(solve):
    shorter = () if LONG else ("domain.size=[0.5, 1, 1]", "domain.cells=[10, 20, 20]")
    results = solve("pipe-inflow", *shorter, settled=1.2 if solve.name == "fvm" else 4)
    assert [opening["area"] for opening in results["openings"]] == approx([0.581] * 2, rel=1e-3)
    rates = [opening["flow_rate"] for opening in results["openings"]]
    assert rates == approx([-0.581, 0.581], rel=0.005)


def test_coefficients_take_their_area_and_directions_from_the_case(solve):
    turned = "reference={velocity=1; length=9; area=frontal; drag=[3, 4]}"
    body = solve("disc-between-outlets", turned, "time.steps=100")["bodies"][0]
    x, y, _ = body["force"]
    assert body["reference_area"] == approx(0.4, rel=2e-3)
    assert body["drag_coefficient"] == approx((0.6 * x + 0.8 * y) / 0.2, rel=2e-3)
    assert body["lift_coefficient"] == approx((0.6 * y - 0.8 * x) / 0.2, rel=2e-3)
    x, y, _ = (signal["mean"] for signal in body["statistics"]["force"])
    mean = body["statistics"]["drag_coefficient"]["mean"]
    assert mean == approx((0.6 * x + 0.8 * y) / 0.2, rel=2e-3)

    along = "reference={velocity=1; area=frontal; drag=y; lift=x}"
    body = solve("pipe-inflow", along, "time.steps=1", "bodies.0.invert=false")["bodies"][0]
    assert body["reference_area"] == approx(2 * 0.86, rel=5e-3)
    solve("pipe-inflow", "reference.lift=[2, 0, 0]", status=2)


def test_slabs_measure_the_openings_as_the_whole_does(tmp_path):
    solve = Solver("lbm", tmp_path / "out")
    bend = ("boundaries.y_max=outlet", "boundaries.z_min=outlet", "bodies=()", "time.steps=60")
    whole = solve("pipe-inflow", *bend, options="--policy single --tiers f32 --threads 1")
    slabs = solve("pipe-inflow", *bend, options="--policy share --tiers f32")
    assert slabs["openings"] == whole["openings"]
    assert all(opening["flow_rate"] for opening in whole["openings"])


@also_longer
def test_inflow_by_an_outlet_stays_straight(solve, times):
    along, across, _ = solve("disc-between-outlets", settled=30, times=times)["mean_velocity"]
    assert along == approx(0.565, rel=0.05)  # as both give on finer grids
    assert abs(across) < 0.01


@also_longer
def test_a_box_comes_to_rest(solve, times):
    assert solve("odd-box-never-rests", times=times)["max_speed"] < 1e-4


@large
@also_longer
def test_forces_in_a_cavity_do_not_drift(solve, times):
    solve("lift-drifts", times=times)
    lifts = [float(row["fy"]) for row in solve.rows("bodies.csv")[::2] if float(row["time"]) > 17]
    assert np.ptp(lifts) < 2e-4  # of a drag of 0.05


@large
@also_longer
def test_a_pressure_drives_poiseuille_flow_for_ever(solve, times):
    results = solve("pressure-channel", times=times)
    assert (results["permeability"], results["max_speed"]) == approx((1 / 12, 1), rel=0.01)


@large
def test_a_steady_wake_has_no_strouhal_number(solve):
    assert solve("offset-cylinder")["bodies"][0]["strouhal"] is None


@large
def test_a_capillary_has_its_pressure_drop(solve):
    results = solve("capillary")
    upstream, downstream = results["probes"]
    assert solve.report["tau"] == (approx(0.8) if solve.name == "lbm" else None)
    assert upstream["pressure"] - downstream["pressure"] == approx(16, rel=0.02)
    assert results["openings"][1]["flow_rate"] == approx(
        0.01 * math.pi * 50e-6**2, rel=0.005, abs=0
    )


@large
@also_longer
def test_a_stream_stays_uniform(solve, times):
    assert solve("empty-duct", times=times)["max_speed"] == approx(1, abs=1e-3)
    speed = solve("empty-tunnel", times=times)["max_speed"]
    doubted = solve.name == "lbm" and solve.report["verdict"]["resolution"] == "doubtful"
    assert speed == approx(1, abs=1e-3) or doubted


@large
def test_a_wing_has_drag_and_lift_and_a_doubt(solve):
    statistics = solve("aerofoil")["bodies"][0]["statistics"]
    assert statistics["drag_coefficient"]["mean"] > 0
    assert statistics["lift_coefficient"]["mean"] > 0
    assert solve.report["verdict"]["resolution"] == "doubtful"


@large
def test_the_flow_behind_a_step_reattaches_as_gartling_found(solve):
    solve("step")
    speed = solve.field("velocity")[..., 0].astype(float)
    turns = []
    for first, second in ((0, 1), (-1, -2)):
        # LBM's wall shear is that of a parabola through the wall, and FVM's that of a line.
        shear = speed[first] - (solve.name == "lbm") * speed[second] / 9
        cells = np.flatnonzero(shear[:-1] * shear[1:] < 0)
        places = (cells + 0.5 + shear[cells] / (shear[cells] - shear[cells + 1])) / 40
        turns += list(places[places > 1])
    assert turns[0] == approx(6.10, rel=0.03)
    assert turns[1:] == approx([4.85, 10.48], abs=0.03 * 6.10)  # the bubble under the upper wall


@pytest.mark.parametrize("seed", range(5))
def test_a_random_flow(seed, tmp_path):
    assert not faults_of(seed, tmp_path)
