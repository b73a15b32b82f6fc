"""The transported scalar against exact solutions, and every coupling under the run's checks."""

import h5py
import numpy as np
import pytest
from cases import COUPLED, FULL, MOVING, SOLVERS, TIERS, essence
from conftest import long_runs

F64 = "--policy single --tiers f64"
BOTH = pytest.mark.parametrize("solver", SOLVERS)
EVERYTHING = {"lbm": MOVING, "fvm": COUPLED}
WAVE = """
domain = { size = [1.0, 0.125]; cells = [48, 6]; };
fluid = { viscosity = 0.01; };
initial = { velocity = [1.0, 0]; };
scalar = { diffusivity = 0.01; initial = "20 + sin(2*pi*x)"; };
time = { end = 0.75; };
output = { lines = ({ from = [0, 0.05]; to = [1, 0.05]; }); };
"""
STIRRED = """
domain = { size = [1.0, 1.0]; cells = [32, 32]; };
fluid = { viscosity = 0.02; density = 1.0; };
scalar = { diffusivity = 0.002; initial = "x < 0.5 ? 1 : 0"; };
boundaries = { x = "wall"; y_min = "wall"; y_max = { type = "wall"; velocity = [1.0, 0.0]; }; };
bodies = ({ shape = "cylinder"; center = [0.5, 0.6]; radius = 0.17; });
time = { end = 2.0; };
"""
RINGS = """
domain = { size = [2.2, 2.2]; cells = [44, 44]; origin = [-1.1, -1.1]; };
fluid = { viscosity = 0.5; density = 1.0; };
scalar = { diffusivity = 0.5; };
bodies = ({ shape = "cylinder"; center = [0, 0]; radius = 0.4; scalar = 3; },
          { shape = "cylinder"; center = [0, 0]; radius = 1.0; invert = true; scalar = 0; });
time = { end = 10; steady = 1e-4; };
"""


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


@BOTH
def test_a_wave_is_carried_and_diffuses(run, solver):
    outcome = run(WAVE, F64, **SOLVERS[solver])
    line, time = outcome.rows("lines.csv"), outcome["time"]
    decay = np.exp(-0.01 * (2 * np.pi) ** 2 * time)
    exact = 20 + decay * np.sin(2 * np.pi * (column(line, "x") - time))
    assert column(line, "scalar") == pytest.approx(exact, abs=0.012)


@BOTH
def test_it_is_conserved_and_stays_within_its_values(run, solver):
    rows = run(STIRRED, F64, **SOLVERS[solver]).rows("scalar.csv")
    assert np.ptp(column(rows, "mean")) < 1e-14
    assert column(rows, "min").min() > -0.02 and column(rows, "max").max() < 1.02


@BOTH
def test_conduction_between_rings_ends_only_once_it_is_steady(run, solver):
    outcome = run(RINGS, F64, **SOLVERS[solver])
    rates = [body["scalar_rate"] for body in outcome["results.bodies"]]
    exact = 2 * np.pi * 0.5 * 3 / np.log(1 / 0.4)
    assert outcome["results.converged"] and rates == pytest.approx([exact, -exact], rel=0.004)


@BOTH
def test_what_enters_a_heated_channel_leaves_it(run, solver):
    ends = {
        "x_min": "{type=inlet; flow_rate=0.125; scalar=20}",
        "x_max": "outlet",
        "y_min": "{type=wall; scalar=30}",
        "y_max": "wall",
    }
    keys = {f"boundaries__{face}": value for face, value in ends.items()}
    outcome = run(WAVE, F64, time__end=12, **keys, **SOLVERS[solver])
    rate, flux = outcome["results.scalar.rate"], outcome["results.scalar.flux"]
    assert (
        rate["y_min"] > 0.5 and flux["y_min"] == pytest.approx(rate["y_min"]) and flux["y_max"] == 0
    )
    assert abs(sum(rate.values())) < 1e-3 * rate["y_min"]
    assert rate["x_min"] - 0.125 * flux["x_min"] == pytest.approx(20 * 0.125, rel=0.01)


@BOTH
@pytest.mark.parametrize("tier", TIERS)
@long_runs
def test_one_hash_on_every_device(run, solver, tier):
    if (solver, tier) == ("fvm", "f16s"):
        return
    run.simulate()
    keys = {"time__steps": 5, **SOLVERS[solver]}
    options = f"--policy single --tiers {tier} --devices "
    on_a_card = run(EVERYTHING[solver], options + "cuda:0", **keys)
    assert essence(on_a_card) == essence(run(EVERYTHING[solver], options + "cpu", **keys))


@BOTH
def test_a_resumed_run_is_an_unbroken_one(run, solver):
    keys = {"output__mean_fields": "true", "output__average_from": 0, **SOLVERS[solver]}
    whole = run(EVERYTHING[solver], "--out whole", **keys)
    run(EVERYTHING[solver], "--out parts", time__steps=33, **keys)
    parts = run(EVERYTHING[solver], "--out parts --resume", **keys)
    assert essence(parts) == essence(whole)
    means = [h5py.File(each.folder / "mean-fields.vtkhdf") for each in (whole, parts)]
    assert np.array_equal(*(file["VTKHDF/PointData/scalar"][:] for file in means))


@BOTH
@pytest.mark.parametrize("back", [1, 2, 3])
def test_a_flip_in_the_scalar_is_healed(run, solver, back):
    case, keys = EVERYTHING[solver], SOLVERS[solver]
    component = {"lbm": 15, "fvm": 7}[solver] - back
    clean = run(case, "", **keys)
    healed = run(case, f"--inject step=37,cell=20:5,component={component},bit=3", **keys)
    assert (clean["status"], healed["status"]) == ("ok", "recovered")
    assert healed["state_hash"] == clean["state_hash"]


@BOTH
@pytest.mark.parametrize("axis", "xy")
def test_a_mirror_image_differs_only_by_rounding(run, solver, axis):
    options = f"--policy redundant --tiers f64,f64 --vary mirror-{axis}"
    assert run(EVERYTHING[solver], options, **SOLVERS[solver])["noise.verdict"] == "rounding"


def test_tiles_replay_it(run):
    keys = {"domain__cells": [148, 92], "validate__tile": 16, "validate__window": 3, **FULL}
    outcome = run(MOVING, "--policy split --tiers f64,f64", **keys)
    assert outcome["status"] == "ok" and outcome["validation.max_error"] == 0


def test_slabs_and_a_value_with_no_scalar_are_refused(run):
    assert "slabs" in run(COUPLED, "--policy share --devices cpu:0,cpu:1", expect=2).stderr
    assert (
        "has no scalar"
        in run(RINGS.replace("scalar = { diffusivity = 0.5; };", ""), expect=2).stderr
    )


def test_a_front_that_the_grid_cannot_hold_is_doubted(run):
    outcome = run(STIRRED, F64, scalar__diffusivity=1e-6, time__end=0.2)
    assert "scalar" in [doubt["kind"] for doubt in outcome["verdict.doubts"]]


CHIMNEY = """
domain = { cells = [12, 48]; size = [0.01, 0.04]; };
fluid = { viscosity = 1.5e-5; density = 1.2; };
boundaries = { x = { type = "wall"; scalar = 10; }; y_min = %s; y_max = "outlet"; };
scalar = { diffusivity = 2.1e-5; buoyancy = [0, 0.033]; };
time = { end = 0.5; };
"""


def test_an_outlet_that_draws_fluid_in_needs_a_value(run):
    def is_doubted(intake):
        doubts = run(CHIMNEY % intake, F64)["verdict.doubts"]
        return any("draws fluid in" in doubt["message"] for doubt in doubts)

    assert is_doubted('"outlet"')
    assert not is_doubted('{ type = "outlet"; scalar = 0; }')


def test_an_inlet_without_a_value_is_one_with_zero(run):
    inlet = '{ type = "inlet"; velocity = [0, 0.01]; %s }'
    bare, given = (run(CHIMNEY % (inlet % own), F64) for own in ("", "scalar = 0;"))
    assert bare["results.scalar.mean"] == pytest.approx(given["results.scalar.mean"], rel=1e-12)
