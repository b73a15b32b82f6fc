"""Split mode on the CPU's halves: windows, tiles, and recovery."""

import pytest
from cases import CAVITY, DUCT, EXAMPLES, FULL, LIGHT, SOLVERS, SWIRL, TANK, UNGUARDED, WAKE

both_solvers = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)


@pytest.mark.parametrize(("solver", "limit"), [("lbm", 1e-11), ("fvm", 1e-10)])
def test_df64_windows_agree_with_f64(run, solver, limit):
    outcome = run(CAVITY, "--policy split", solver=solver, **FULL)
    assert [lane["device"] for lane in outcome["lanes"]] == ["cpu:0", "cpu:1"]
    assert (outcome["validation.windows"], outcome["validation.coverage"]) == (5, 1)
    assert 0 < outcome["validation.max_error"] < limit
    assert outcome["link.bytes"] > 0
    assert [int(row["step"]) for row in outcome.rows("noise.csv")] == [20, 40, 60, 80, 100]


def test_an_explicit_schedule_sets_the_coverage(run):
    outcome = run(CAVITY, "--policy split", validate__window=5, validate__every=40)
    assert [int(row["window_start"]) for row in outcome.rows("noise.csv")] == [0, 40, 80, 95]
    assert outcome["validation.coverage"] == pytest.approx(0.2)


def test_the_first_window_starts_at_once_and_fits_a_short_run(run):
    outcome = run(CAVITY, time__steps=3)
    assert (outcome["validation.windows"], outcome["validation.coverage"]) == (1, 1)


@both_solvers
@pytest.mark.parametrize("tier", ["f32", "df64"])
@pytest.mark.parametrize("gravity", [0, -1])
def test_fluid_at_rest_passes(run, solver, tier, gravity):
    outcome = run(TANK, f"--tiers {tier}", fluid__force=f"[0,{gravity}]", **solver, **FULL, **LIGHT)
    assert (outcome["status"], outcome["validation.coverage"]) == ("ok", 1)


@pytest.mark.parametrize(
    ("case", "steps"),
    [(SWIRL, 4), (WAKE, 4), (CAVITY, 3), (DUCT, 2)],
    ids=["wrap", "open", "walls", "3d"],
)
def test_tiles_replay_bit_for_bit_and_visit_the_whole_domain(run, case, steps):
    schedule = {"validate__window": steps, "validate__every": steps, "validate__tile": 10}
    tiles = run(case, "plan", **schedule)["validation.tiles"]
    outcome = run(case, "--tiers f32,f32", time__steps=tiles * steps, **schedule, **LIGHT)
    assert tiles > 4 and {int(row["tile"]) for row in outcome.rows("noise.csv")} == set(
        range(tiles)
    )
    assert outcome["validation.max_error"] == 0
    assert outcome["validation.coverage"] == pytest.approx(1 / tiles)


def test_tiles_return_to_the_largest_error(run):
    schedule = {"validate__window": 2, "validate__every": 2, "validate__tile": 6}
    rows = run(CAVITY, "--tiers f32", time__steps=192, **schedule).rows("noise.csv")
    visits = [sum(int(row["tile"]) == tile for row in rows) for tile in range(16)]
    by_the_lid, by_the_floor = sum(visits[12:]), sum(visits[:4])
    assert min(visits) >= 4 and by_the_lid > 1.5 * by_the_floor


def test_a_failed_window_stops_the_run_with_its_step_and_cell(run):
    injection = f"--policy split {UNGUARDED} --inject step=40,cell=7:9:0,bit=18"
    outcome = run(CAVITY, injection, expect=1, validate__on_failure="stop", **FULL)
    assert (outcome["status"], outcome["validation.failed"]) == ("failed", 1)
    assert "step 40" in outcome.stderr and "cell 7:9" in outcome.stderr
    assert outcome.events[0]["cell"] == [7, 9, 0]
    assert outcome["validation.max_error"] > outcome["validation.tolerance"]
    assert not (outcome.folder / "checkpoint.h5").exists()


@both_solvers
@pytest.mark.parametrize(("lane", "bit"), [(0, 15), (0, 30), (1, 44), (1, 62)])
def test_a_transient_fault_leaves_no_trace(run, solver, lane, bit):
    options = {**solver, **FULL, "output__fields": 30}
    clean = run(WAKE, "--policy split", **options)
    flip = f"--inject step=53,lane={lane},cell=30:9,bit={bit}"
    healed = run(WAKE, f"--policy split {UNGUARDED} {flip}", **options)
    assert (healed["status"], healed["validation.rollbacks"]) == ("recovered", 1)
    assert [(event["kind"], event["device"]) for event in healed.events] == [
        ("transient", f"cpu:{lane}")
    ]
    assert healed["state_hash"] == clean["state_hash"] and healed["results"] == clean["results"]
    assert healed["validation.coverage"] == 1
    for name in ["series.csv", "probes.csv", "bodies.csv"]:
        assert healed.rows(name) == clean.rows(name)
    windows = healed.rows("noise.csv")  # one that a blow-up cut short goes on in the next row
    assert [row["window_start"] for row in windows[1:]] == [row["step"] for row in windows[:-1]]
    assert max(float(row["error"]) for row in windows) < 1e-12
    assert sorted(path.name for path in healed.folder.glob("fields/*")) == sorted(
        path.name for path in clean.folder.glob("fields/*")
    )


@pytest.mark.parametrize("memory", ["auto", 0])
def test_recovery_from_a_snapshot_in_memory_or_on_disk(run, memory):
    options = {**FULL, "output__checkpoint": 40, "validate__snapshot_memory": memory}
    clean = run(CAVITY, "--policy split", **options)
    healed = run(CAVITY, "--policy split --inject step=90,cell=5:20,bit=20", **options)
    assert healed["state_hash"] == clean["state_hash"] and healed["status"] == "recovered"
    assert sorted(path.name for path in healed.folder.iterdir()) == sorted(
        path.name for path in clean.folder.iterdir()
    )


def test_a_blow_up_between_windows_is_a_transient_fault(run):
    options = {"validate__every": 80, **LIGHT}
    healed = run(CAVITY, f"--tiers f32 {UNGUARDED} --inject step=33,cell=12:20,bit=30", **options)
    assert [event["kind"] for event in healed.events] == ["transient"]
    assert healed["state_hash"] == run(CAVITY, "--tiers f32", **options)["state_hash"]


def test_a_flip_outside_every_window_is_owned_up_to(run):
    options = f"--policy split {UNGUARDED} --inject step=33,cell=12:20,bit=10"
    outcome = run(CAVITY, options, validate__every=80, validate__shadow=0)
    assert outcome["status"] == "ok" and "was not seen" in outcome.stderr
    assert run(CAVITY, options, validate__every=80)["status"] == "recovered"  # by the shadow


def test_auto_stays_in_f32_on_an_ordinary_cavity(run):
    outcome = run(EXAMPLES / "cavity.cfg", time__steps=4000, **LIGHT)
    assert (outcome["policy"], outcome["status"], outcome["lanes.0.tier"]) == ("auto", "ok", "f32")


def test_auto_meets_a_tolerance_that_f32_cannot(run):
    outcome = run(CAVITY, validate__tolerance=1e-9)
    assert outcome["lanes.0.tier"] != "f32" and outcome["validation.max_error"] < 1e-9


def ladder(run, *tiers):
    (run.scratch / "ladder.cfg").write_text(
        f'mode = "split"; roles = ({{ name = "throughput"; tiers = {list(tiers)}; }},'
        '{ name = "validator"; tiers = ["f64"]; });'.replace("'", '"')
    )
    return "--policy ladder.cfg"


@both_solvers
def test_a_failure_that_repeats_escalates(run, solver):
    outcome = run(CAVITY, ladder(run, "f32", "df64", "f64"), validate__tolerance=1e-9, **solver)
    assert (outcome["status"], outcome["lanes.0.tier"]) == ("recovered", "df64")
    assert [(event["from"], event["to"]) for event in outcome.events] == [("f32", "df64")]
    assert (
        outcome["state_hash"] == run(CAVITY, "--policy single --tiers df64", **solver)["state_hash"]
    )


def test_drift_escalates_although_every_window_passes(run):
    outcome = run(CAVITY, ladder(run, "f32", "f64"), validate__max_drift=1e-10, **FULL)
    assert (outcome["validation.failed"], outcome["lanes.0.tier"]) == (0, "f64")
    assert "drift" in outcome.events[0]["message"]
    assert outcome["validation.drift"] <= 1e-10


def test_with_no_tier_left_the_last_good_state_is_kept(run):
    first = run(CAVITY, "--tiers f32 --out kept", time__steps=40)
    failed = run(CAVITY, "--tiers f32 --out kept --resume", expect=1, validate__tolerance=1e-9)
    assert (failed["status"], failed["steps"]) == ("failed", 40)
    assert failed["state_hash"] == first["state_hash"] and "no tier is left" in failed.stderr
    assert int(failed.rows("series.csv")[-1]["step"]) == 40
    assert run(CAVITY, "--tiers f64 --out kept --resume")["resumed_from"] == 40


def test_tf32_is_caught_at_the_default_tolerance(run):
    options = {"solver": "fvm", "fvm__transform": "dense", **FULL}
    assert run(CAVITY, "--tiers f32", **options)["status"] == "ok"
    caught = run(CAVITY, "--tiers f32", expect=1, fvm__matmul="tf32", **options)
    assert caught["validation.max_error"] > caught["validation.tolerance"] == 1e-5


def test_a_steady_flow_ends_with_its_last_window_judged(run):
    outcome = run(
        CAVITY,
        "--tiers f64",
        time__steps=100000,
        time__steady=1e-4,
        validate__every=97,
        validate__window=97,
    )
    assert outcome["results.converged"] and outcome["steps"] < 100000
    assert outcome["validation.coverage"] == 1
