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

STREAM = """
domain = { size = [6, 4]; cells = [60, 40]; };
fluid = { viscosity = 0.05; density = 1; };
reference = { velocity = 1; length = 1; };
boundaries = { x_min = { type = "inlet"; velocity = [1, 0]; ramp = 4; }; x_max = "outlet";
               y = "wall"; };
bodies = ({ name = "post"; shape = "cylinder"; center = [2, 2]; radius = 0.5; });
lbm = { velocity = 0.05; };
time = { end = 12; };
"""

WAVE = {"initial__velocity": '["sin(y)", 0]', "initial__pressure": 0}
STEP = '({shape="box"; min=[4.5, -1]; max=[5.5, 2]})'


def kinds(outcome):
    return [doubt["kind"] for doubt in outcome["verdict.doubts"]]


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
    assert (outcome["warnings"], outcome["verdict.resolution"]) == ([], "sound")


def test_a_large_grid_error_is_a_doubt(run):
    coarse = {"solver": "fvm", "domain__cells": [12, 12], "time__end": 10}
    assert kinds(run(VORTEX, SINGLE, **coarse)) == []
    assert kinds(run(VORTEX, STUDY, **coarse)) == ["grid-study"]


def test_a_plan_shows_the_grids_and_in_3d_they_add_a_quarter_or_less(run):
    cube = POST.replace("[1, 1]", "[1, 1, 1]").replace("0.5]", "0.5, 0.5]").replace("0]", "0, 0]")
    plan = run(cube, "plan " + STUDY, domain__cells=[24, 24, 24])
    assert [grid["grid"] for grid in plan["grid_study.grids"]] == [[16] * 3, [12] * 3]
    assert plan["grid_study.work"] == pytest.approx(1.5**-5 + 2**-5, rel=0.01)
    assert "Grid study on 16 x 16 and 12 x 12 cells" in run.text(POST, "plan " + STUDY).stdout


def test_voxels_are_resampled(run):
    block = bytes(6 <= x < 18 and y >= 6 for y in range(12) for x in range(24))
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


def test_a_study_can_be_added_to_a_finished_run(run):
    whole = run(POST, STUDY)
    run(POST, SINGLE + " --out a")
    resumed = run(POST, STUDY + " --out a --resume")
    assert resumed["resumed_from"] == 1500
    assert resumed["grid_study.grids"] == whole["grid_study.grids"]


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


@pytest.mark.parametrize("solver", ["lbm", "fvm"])
@pytest.mark.parametrize(
    ("case", "changes"),
    [
        (VORTEX, {}),
        (POST, {}),
        (STREAM, {}),
        (POST, {"fluid__force": [0, 0]}),
        (VORTEX, {"initial__velocity": [1, 0], "initial__pressure": 0, "initial__noise": 1e-5}),
    ],
    ids=["vortex", "post", "stream", "rest", "uniform"],
)
def test_a_resolved_flow_draws_no_doubt(run, solver, case, changes):
    outcome = run(case, SINGLE, solver=solver, **changes)
    assert (outcome["verdict.resolution"], outcome["verdict.doubts"]) == ("sound", [])
    assert "doubtful" not in (outcome.folder / "report.html").read_text()


DOUBTFUL: dict[str, tuple[str, dict[str, object]]] = {
    "small-body": (POST, {"bodies__0__radius": 0.08}),
    "narrow-gap": (POST, {"bodies__0__radius": 0.46}),
    "closed-gap": (POST, {"bodies": '({shape="box"; min=[0.2, -1]; max=[0.8, 2]})'}),
    "boundary-layer": (STREAM, {"solver": "fvm", "fvm__cfl": 0.3, "fluid__viscosity": 0.003}),
    "grid-scale-energy": (VORTEX, {"domain__cells": [6, 6]}),
    "cell-reynolds": (
        VORTEX,
        {"solver": "fvm", "fluid__viscosity": 1e-4, "initial__velocity": '["y < pi ? 1 : -1", 0]'},
    ),
    "dissipation": (VORTEX, {"fluid__viscosity": 0.003, "lbm__smagorinsky": 0.5}),
    "mach": (VORTEX, {"reference__velocity": 0.25}),
    "tau": (VORTEX, {**WAVE, "fluid__viscosity": 40, "lbm__tau": 6, "time__end": 0.05}),
    "density": (STREAM, {"fluid__viscosity": 1.5}),
    "backflow": (STREAM, {"solver": "fvm", "fvm__cfl": 0.2, "bodies": STEP}),
    "blockage": (STREAM, {"boundaries__y": "slip"}),
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_each_kind_of_doubt_is_drawn_once(run, kind):
    case, changes = DOUBTFUL[kind]
    outcome = run(case, SINGLE, **changes)
    assert outcome["verdict.resolution"] == "doubtful"
    assert kinds(outcome).count(kind) == 1


def test_a_doubt_names_its_place_is_never_green_and_survives_a_resume(run):
    small = {"bodies__0__radius": 0.08, "time__steps": 200}
    summary = run.text(POST, "--threads 2 --out a", **small).stdout
    assert "Validated, but of doubtful resolution." in summary
    assert "only 4 cells across" in summary
    assert "<header class=care>" in (run.scratch / "a/report.html").read_text()
    whole = run(POST, SINGLE + " --tiers f32", **small)
    assert whole["verdict.doubts.0.cell"][:2] == pytest.approx([11.5, 11.5], abs=3)
    assert run(POST, "--out a --resume", **small)["verdict.doubts"] == whole["verdict.doubts"]


def test_a_speed_that_has_passed_is_still_doubted_after_a_resume(run):
    fast = {"reference__velocity": 0.25}
    run(VORTEX, SINGLE + " --out a", **fast)
    later = run(VORTEX, SINGLE + " --out a --resume", time__end=10, **fast)
    assert later["results.max_speed"] < 0.25
    assert kinds(later) == ["mach"]


def test_a_doubt_that_is_known_beforehand_is_a_warning_only_in_the_plan(run):
    assert "Mach" in run(VORTEX, "plan " + SINGLE, lbm__velocity=0.2)["warnings.0"]
    outcome = run(VORTEX, SINGLE, lbm__velocity=0.2)
    assert (kinds(outcome), outcome["warnings"]) == (["mach"], [])


def test_a_sample_of_a_large_grid_finds_the_waves_that_all_cells_would(run):
    waves = {"initial__velocity": '["sin(120*y)", 0]', "initial__pressure": 0, "time__steps": 1}
    quiet = {"output__fields": 0, "output__checkpoint": 0, "fluid__viscosity": 0.001}
    outcome = run(VORTEX, SINGLE, domain__cells=[720, 720], **waves, **quiet)
    assert "waves of only 6.0 cells" in outcome["verdict.doubts.0.message"]


def test_tiles_and_slabs_find_the_same_doubt(run):
    """The domain is scanned in two tiles, and the body lies across their border."""
    wide = {"domain__cells": [600, 600], "bodies__0__radius": 0.0034, "time__steps": 10}
    alone = run(POST, SINGLE + " --tiers f32", output__fields=0, output__checkpoint=0, **wide)
    assert "only 4 cells across" in alone["verdict.doubts.0.message"]
    options = "--policy share --devices cpu:0,cpu:1 --tiers f32"
    shared = run(POST, options, output__fields=0, output__checkpoint=0, **wide)
    assert shared["verdict.doubts"] == alone["verdict.doubts"]
