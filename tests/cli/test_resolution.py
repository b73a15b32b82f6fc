"""What a run says of its grid."""

import math

import pytest

SINGLE = "--policy single --devices cpu --threads 1"
STUDY = SINGLE + " --grid-study"

VORTEX = """
domain = { size = ["2*pi", "2*pi"]; cells = [48, 48]; };
fluid = { viscosity = 0.1; };
initial = { velocity = ["sin(x) * cos(y)", "-cos(x) * sin(y)"];
            pressure = "(cos(2*x) + cos(2*y)) / 4"; };
reference = { velocity = 1; };
time = { end = 5; };
"""

CHANNEL = """
domain = { size = [0.16, 1]; cells = [4, 25]; };
fluid = { viscosity = 0.1; force = [0.8, 0]; };
boundaries = { y = "wall"; };
time = { steps = 100000; steady = 1e-5; };
"""

POST = """
domain = { size = [1, 1]; cells = [24, 24]; };
fluid = { viscosity = 1; density = 1; force = [1, 0]; };
bodies = ({ shape = "cylinder"; center = [0.5, 0.5]; radius = 0.25; });
lbm = { tau = 1; };
time = { steps = 1500; };
"""


def assert_covers(outcome, path, truth):
    error = abs(outcome["results." + path] - truth)
    found = outcome["uncertainty." + path]
    assert error <= found["grid"] <= 4 * error
    assert found["order"] == pytest.approx(2, abs=0.5)
    assert abs(found["extrapolated"] - truth) < error / 2


@pytest.mark.parametrize("solver", ["lbm", "fvm"])
def test_a_study_covers_the_error_of_a_decaying_vortex_and_leaves_the_run_alone(run, solver):
    studied, plain = run(VORTEX, STUDY, solver=solver), run(VORTEX, SINGLE, solver=solver)
    assert_covers(studied, "kinetic_energy", math.exp(-0.4 * studied["time"]) / 4)
    assert studied["state_hash"] == plain["state_hash"]
    assert studied["results"] == plain["results"]
    assert plain["uncertainty.kinetic_energy.grid"] is None
    assert sorted(path.name for path in studied.folder.iterdir()) == sorted(
        path.name for path in plain.folder.iterdir()
    )


@pytest.mark.parametrize(
    "step",
    [
        {"lbm__tau": 0.7},
        {"lbm__velocity": 0.05, "reference__velocity": 1},
        {"time__dt": 0.001},
        {"time__dt": 0.002, "solver": "fvm"},
    ],
)
def test_a_study_takes_cells_that_do_not_divide_and_any_time_step(run, step):
    outcome = run(CHANNEL, STUDY + " --tiers f64", **step)
    assert_covers(outcome, "mean_velocity.0", 2 / 3)
    assert outcome["warnings"] == []


def test_a_plan_shows_the_grids_and_in_3d_they_add_a_quarter_or_less(run):
    cube = POST.replace("[1, 1]", "[1, 1, 1]").replace("0.5]", "0.5, 0.5]").replace("0]", "0, 0]")
    plan = run(cube, "plan " + STUDY, domain__cells=[24, 24, 24])
    assert [grid["grid"] for grid in plan["grid_study.grids"]] == [[16] * 3, [12] * 3]
    assert plan["grid_study.work"] == pytest.approx(1.5**-5 + 2**-5, rel=0.01)
    assert "Grid study on 16 x 16 and 12 x 12 cells" in run.text(POST, "plan " + STUDY).stdout


def test_voxels_are_resampled(run):
    block = bytes(6 <= x < 18 and 6 <= y for y in range(12) for x in range(24))
    (run.scratch / "block.raw").write_bytes(block)
    voxels = run(POST, STUDY, bodies='({shape="voxels"; file="block.raw"; mirror="y"})')
    box = run(POST, STUDY, bodies='({shape="box"; min=[0.25, 0.25]; max=[0.75, 0.75]})')
    for path in ("grid_study.grids.0.results.permeability", "uncertainty.permeability.grid"):
        assert voxels[path] == pytest.approx(box[path], rel=1e-3)


def test_a_grid_that_loses_a_body_is_left_out_and_named(run):
    outcome = run(POST, STUDY, bodies__0__radius=0.05)
    assert "no solid cell" in outcome["grid_study.grids.1.error"]
    assert any("2 times as coarse failed" in warning for warning in outcome["warnings"])
    assert outcome["status"] == "ok"
    assert outcome["uncertainty.permeability.trend"] == "two-grids"
    assert outcome["uncertainty.permeability.order"] is None


def test_a_case_with_no_coarser_grid_still_runs(run):
    outcome = run(POST, STUDY, domain__cells=[7, 5], domain__size=[1.4, 1])
    assert outcome["grid_study.grids"] == []
    assert any("no coarser cells fit" in warning for warning in outcome["warnings"])
    assert outcome["results.permeability"] > 0
    assert outcome["uncertainty.permeability.grid"] is None


def test_a_study_can_be_interrupted_and_added_to_a_finished_run(run):
    whole = run(POST, STUDY)
    run(POST, SINGLE + " --out a")
    stopped = run(POST, STUDY + " --out a --resume --max-time 0:00:01", time__steps=1500)
    assert stopped["results"] == whole["results"]
    resumed = run(POST, STUDY + " --out a --resume")
    assert resumed["status"] == "ok"
    assert resumed["grid_study.grids"] == whole["grid_study.grids"]
    assert not list(resumed.folder.glob("coarse-*"))


@pytest.mark.parametrize("policy", ["auto", "redundant", "ensemble --members 2", "share"])
def test_every_policy_studies_the_same_grids(run, policy):
    single = run(POST, STUDY, time__steps=200)
    other = run(POST, f"--grid-study --threads 2 --policy {policy}", time__steps=200)
    path = "uncertainty.permeability.grid"
    assert other[path] == pytest.approx(single[path], rel=0.01)


def test_the_first_rank_studies_the_grids_alone(run):
    single = run(POST, STUDY + " --tiers f32", time__steps=200)
    run.spread(2)
    shared = run(POST, "--grid-study --threads 1 --policy share --tiers f32", time__steps=200)
    assert shared["share.ranks"] == 2
    assert shared["grid_study.grids"] == single["grid_study.grids"]
