"""Stopping and going on."""

import signal
import time

import pytest
from cases import CAVITY, FULL, SOLVERS, WAKE


@pytest.mark.parametrize("solver", [*SOLVERS.values(), {"solver": "fvm"}], ids=[*SOLVERS, "fft"])
@pytest.mark.parametrize("policy", ["single", "split", "redundant", "ensemble --members 3"])
def test_a_resumed_run_equals_an_unbroken_one(run, solver, policy):
    options = {**solver, **FULL}
    whole = run(WAKE, f"--policy {policy}", **options)
    run(WAKE, f"--policy {policy} --out cut", time__steps=37, **options)
    joined = run(WAKE, f"--policy {policy} --out cut --resume", **options)
    assert (joined["resumed_from"], joined["state_hash"]) == (37, whole["state_hash"])
    assert joined["results"] == whole["results"]
    assert joined["validation.coverage"] == whole["validation.coverage"]
    for name in ["series.csv", "probes.csv"]:
        assert [row for row in joined.rows(name) if row["step"] != "37"] == whole.rows(name)

    finished = run(WAKE, f"--policy {policy} --out cut --resume", **options)
    for key in ["status", "steps", "state_hash", "results", "noise", "validation.windows"]:
        assert finished[key] == joined[key]


def test_resuming_with_no_checkpoint_starts_afresh(run):
    assert run(CAVITY, "--out new --resume")["resumed_from"] is None


@pytest.mark.parametrize(
    ("before", "after", "tolerance"),
    [
        ("single --tiers f64", "single --tiers f64 --threads 1", 0),
        ("single --tiers f64", "split --tiers f64", 0),
        ("split", "single --tiers f32", 1e-5),
        ("single --tiers f32", "split", 1e-5),
        ("single --tiers f64", "redundant", 1e-12),
        ("redundant --tiers f32,f64", "redundant --tiers f64,f64", 1e-5),
    ],
)
def test_resuming_in_another_tier_or_mode(run, before, after, tolerance):
    expected = run(CAVITY, "--policy single")["results.kinetic_energy"]
    run(CAVITY, f"--policy {before} --out cut", time__steps=37)
    outcome = run(CAVITY, f"--policy {after} --out cut --resume")
    assert outcome["results.kinetic_energy"] == pytest.approx(expected, rel=tolerance, abs=0)


@pytest.mark.parametrize("before", ["single --tiers f16s", "redundant --tiers f16s,f16s"])
@pytest.mark.parametrize(
    "after", ["redundant --tiers df64,f64", "ensemble --members 2 --tiers f64"]
)
def test_a_late_comparison_claims_no_digits_for_the_results(run, before, after):
    run(CAVITY, f"--policy {before} --out cut", time__steps=90)
    idle = run(CAVITY, f"--policy {after} --out cut --resume", time__steps=90)
    assert idle["noise"] is None
    outcome = run(CAVITY, f"--policy {after} --out cut --resume")
    assert "result_digits" not in outcome["noise"]
    assert "only from step 90" in outcome["verdict.evidence"]


def test_windows_of_a_looser_tolerance_are_not_counted(run):
    run(CAVITY, "--policy fast --out cut", time__steps=40, validate__every=20)
    outcome = run(CAVITY, "--policy split --out cut --resume", validate__every=20)
    assert (outcome["validation.windows"], outcome["validation.coverage"]) == (3, 0.6)
    assert outcome["validation.max_error"] < outcome["validation.tolerance"]


def test_a_checkpoint_that_will_not_do_changes_nothing(run):
    folder = run(CAVITY, "--out cut", time__steps=37).folder

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = contents()
    assert (
        "another case" in run(CAVITY, "--out cut --resume", expect=2, fluid__viscosity=0.03).stderr
    )
    assert (
        "--vary"
        in run(CAVITY, "--out cut --resume --policy redundant --vary mirror-x", expect=2).stderr
    )
    assert contents() == before

    damaged = bytearray(before[folder / "checkpoint.h5"])
    damaged[len(damaged) * 3 // 4] ^= 1
    (folder / "checkpoint.h5").write_bytes(damaged)
    assert "checkpoint.h5" in run(CAVITY, "--out cut --resume", expect=2).stderr


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)


def assert_continues_exactly(run, steps):
    resumed = run(CAVITY, "--tiers f32 --out cut --resume", time__steps=steps + 50)
    assert resumed["resumed_from"] == steps
    assert resumed["state_hash"] == run(CAVITY, "--tiers f32", time__steps=steps + 50)["state_hash"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_checkpoint(run, number):
    process = run.start(CAVITY, "--tiers f32 --out cut --json", time__steps=10**9)
    wait_for(run.scratch / "cut/series.csv")
    process.send_signal(number)
    outcome = run.finish(process, expect=128 + number)
    assert outcome["status"] == "interrupted"
    assert_continues_exactly(run, outcome["steps"])


def test_max_time_stops_with_a_checkpoint(run):
    outcome = run(CAVITY, "--tiers f32 --out cut --max-time 0:00:01", time__steps=10**9)
    assert outcome["status"] == "interrupted"
    assert_continues_exactly(run, outcome["steps"])


def test_kill_9_leaves_the_last_checkpoint_whole(run):
    process = run.start(CAVITY, "--tiers f32 --out cut", time__steps=10**9, output__checkpoint=10)
    wait_for(run.scratch / "cut/checkpoint.h5")
    time.sleep(0.05)
    process.kill()
    run.finish(process, expect=-signal.SIGKILL)
    steps = run(CAVITY, "--tiers f32 --out cut --resume", time__steps=1)["steps"]
    assert steps >= 10
    assert_continues_exactly(run, steps)


def test_a_write_that_fails_is_status_4_and_keeps_the_checkpoint(run):
    folder = run(CAVITY, "--tiers f32 --out cut", time__steps=37).folder
    limit = (folder / "checkpoint.h5").stat().st_size - 4096
    command = run.command
    run.command = lambda *words, **keys: ["prlimit", f"--fsize={limit}", *command(*words, **keys)]
    assert (
        "checkpoint"
        in run(CAVITY, "--tiers f32 --out cut --resume", expect=4, output__fields=0).stderr
    )
    run.command = command
    assert_continues_exactly(run, 37)
