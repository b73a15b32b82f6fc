"""What happens to the output folder during a run, and between two."""

import fcntl
import json
import shutil
import signal
import time

import pytest
from cases import CAVITY, FULL, WAKE

ENDLESS = {"time__steps": 10**9}
SINGLE = "--policy single --tiers f32 --threads 1"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def start(run):
    """Starts an endless run in `out`, and waits for a file. None outlives the test."""
    processes = []

    def start_one(options, sign="series.csv", **overrides):
        processes.append(run.start(CAVITY, f"{options} --out out --json", **ENDLESS, **overrides))
        wait_until((run.scratch / "out" / sign).exists)
        return processes[-1]

    yield start_one
    for process in processes:
        process.kill()
        process.wait()


def kill(process):
    process.kill()
    process.communicate()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def assert_goes_on_whole(run, folder, steps):
    resumed = run(CAVITY, f"--out {folder} --resume", time__steps=steps + 50)
    whole = run(CAVITY, SINGLE, time__steps=steps + 50)
    assert (resumed["resumed_from"], resumed["state_hash"]) == (steps, whole["state_hash"])
    for name in ("series.csv", "probes.csv"):
        assert resumed.rows(name) == whole.rows(name)


def test_a_renamed_folder_keeps_its_run_and_frees_its_name(run, start):
    process = start(SINGLE, output__fields=500, output__profile="y")
    (run.scratch / "out").rename(run.scratch / "moved")
    assert "another run" in run(CAVITY, "--out moved --force", expect=2).stderr
    second = contents(run(WAKE, f"{SINGLE} --out out").folder)
    process.terminate()
    first = run.finish(process, expect=128 + signal.SIGTERM)
    assert first.folder == run.scratch.resolve() / "moved" and "was moved" in first.stderr
    assert json.loads((first.folder / "report.json").read_text())["steps"] == first["steps"]
    assert contents(run.scratch / "out") == second
    assert_goes_on_whole(run, "moved", first["steps"])


@pytest.mark.parametrize(
    ("options", "fields"), [(SINGLE, 0), (SINGLE, 1), ("--tiers f32", 1)], ids=str
)
def test_a_removed_folder_stops_the_run_with_its_state_saved(run, start, options, fields):
    process = start(options, "checkpoint.h5", output__fields=fields, output__checkpoint=20)
    process.send_signal(signal.SIGSTOP)
    shutil.rmtree(run.scratch / "out", ignore_errors=True)
    process.send_signal(signal.SIGCONT)
    stopped = run.finish(process, expect=4)
    assert stopped.folder.name == "case-rescued-001"
    assert "the folder out, or its lock, was removed" in stopped.stderr
    assert f"--resume --out {stopped.folder}" in stopped.stderr
    assert_goes_on_whole(run, stopped.folder, stopped["steps"])


def test_a_series_that_is_removed_during_a_run_comes_back_whole(run, start):
    process = start(SINGLE, "probes.csv")
    (run.scratch / "out/series.csv").unlink()
    process.terminate()
    assert_goes_on_whole(run, "out", run.finish(process, expect=128 + signal.SIGTERM)["steps"])


def test_the_lock_is_on_a_file_and_dies_with_the_run(run, start):
    process = start(SINGLE)
    with open(run.scratch / "out/.orchestrate.lock", "r+") as lock, pytest.raises(BlockingIOError):
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    kill(process)
    assert not list(run(CAVITY, "--out out --resume").folder.glob(".*"))


def test_a_killed_resume_leaves_no_report_of_the_earlier_end(run, start):
    folder = run(CAVITY, f"{SINGLE} --out out").folder
    length = (folder / "series.csv").stat().st_size
    process = start("--resume")
    wait_until(lambda: (folder / "series.csv").stat().st_size > length)
    kill(process)
    assert not list(folder.glob("report*"))


@pytest.mark.parametrize("released", [False, True])
def test_resuming_never_replaces_another_cases_results(run, released):
    folder = run(WAKE, f"{SINGLE} --out out", output__checkpoint=0).folder
    if released:
        settings = folder / "case.resolved.cfg"
        settings.write_text(settings.read_text().partition("# Fingerprint")[0])
    before = contents(folder)
    assert "another case" in run(CAVITY, "--out out --resume", expect=2).stderr
    assert contents(folder) == before
    assert run(WAKE, "--out out --resume", time__steps=20)["resumed_from"] is None


def test_resuming_where_no_run_has_been_replaces_nothing(run):
    (run.scratch / "out").mkdir()
    (run.scratch / "out/probes.csv").write_text("measured")
    assert "its probes.csv" in run(CAVITY, "--out out --resume", expect=2).stderr
    (run.scratch / "out/probes.csv").rename(run.scratch / "out/measured.csv")
    assert (run(CAVITY, "--out out --resume").folder / "measured.csv").read_text() == "measured"


def test_a_missing_series_is_told_at_every_resume(run):
    folder = run(WAKE, "--policy split --out out", time__steps=37, **FULL).folder
    for name in ("series.csv", "bodies.csv", "noise.csv"):
        (folder / name).unlink()
    warnings = run(WAKE, "--out out --resume", time__steps=60)["warnings"]
    assert {warning.split()[0] for warning in warnings} >= {"series.csv", "bodies.csv", "noise.csv"}
    again = run(WAKE, "--out out --resume").stderr
    assert all(
        f"{name}.csv lacks its rows before step 40" in again for name in ("series", "bodies")
    )


def test_force_leaves_a_users_table_that_has_the_name_of_an_output(run):
    folder = run(CAVITY, f"{SINGLE} --out out").folder
    own = dict.fromkeys(("profile.csv", "bodies.csv", "noise.csv"), "height,speed\n1,2\n")
    for name, text in own.items():
        (folder / name).write_text(text)
    run(CAVITY, f"{SINGLE} --out out --force")
    assert {name: (folder / name).read_text() for name in own} == own


def test_a_checkpoint_past_the_end_and_another_seed_are_told(run):
    run(CAVITY, "--policy ensemble --members 2 --seed 5 --out out", time__steps=40)
    assert "--seed 5" in run(CAVITY, "--out out --resume --seed 6", time__steps=60).stderr
    assert "checkpoint is at step 60" in run(CAVITY, "--out out --resume", time__steps=50).stderr


def test_comparisons_of_another_mode_are_set_aside(run):
    folder = run(CAVITY, "--policy redundant --out out", time__steps=37).folder
    earlier = (folder / "noise.csv").read_text()
    assert "drops the others" in run(CAVITY, "--policy single --out out --resume").stderr
    assert {path.name: path.read_text() for path in folder.glob("noise*")} == {
        "noise-until-37.csv": earlier
    }
    assert not list(run(CAVITY, f"{SINGLE} --out out --force").folder.glob("noise*"))


def ran(outcome):
    noise = outcome["noise"] or {}
    how = [outcome["policy"], [lane["tier"] for lane in outcome["lanes"]]]
    return how + [outcome["state_hash"], *map(noise.get, ("seed", "differs", "result_samples"))]


@pytest.mark.parametrize(
    ("options", "again"),
    [
        ("--policy ensemble --members 3 --seed 5 --tiers f64", ""),
        ("--policy ensemble --members 3 --seed 5 --tiers f64", "--policy ensemble"),
        ("--policy redundant --vary mirror-y --tiers f32,f32", ""),
        ("--policy own.cfg", ""),
    ],
)
def test_resuming_recalls_how_the_run_began(run, options, again):
    policy = run.scratch / "own.cfg"
    policy.write_text('mode = "single"; roles = ({ tiers = "df64"; });')
    whole = ran(run(CAVITY, options))
    run(CAVITY, f"{options} --out cut", time__steps=37)
    run(CAVITY, f"{options} --out bare", time__steps=37, output__checkpoint=0)
    policy.unlink()
    (run.scratch / "cut/policy.resolved.cfg").unlink()
    assert ran(run(CAVITY, f"{again} --out cut --resume")) == whole
    assert ran(run(CAVITY, f"{again} --out bare --resume")) == whole


def test_an_end_that_has_been_passed_only_reports_again(run):
    first = run(WAKE, "--tiers f32 --out out")
    again = run(WAKE, "--out out --resume", time__steps=37)
    assert (again["steps"], again["state_hash"]) == (100, first["state_hash"])
    assert again["status"] == "ok"


def test_what_is_given_is_not_recalled(run):
    run(CAVITY, "--policy ensemble --members 3 --seed 5 --tiers f64 --out cut", time__steps=20)
    given = run(CAVITY, "--members 2 --seed 0 --tiers df64 --out cut --resume", time__steps=40)
    assert (given["noise.members"], given["noise.seed"], given["lanes.0.tier"]) == (2, 0, "df64")
    assert run(CAVITY, "--policy single --out cut --resume")["lanes.0.tier"] == "f64"


def test_the_resolved_policy_has_the_tiers_that_ran(run):
    first = run(CAVITY, "--policy redundant --tiers f16s,df64")
    assert ran(run(CAVITY, f"--policy {first.folder}/policy.resolved.cfg"))[1:] == ran(first)[1:]


def test_both_indexes_grow_in_place_with_each_field_file(run, start):
    """Writing them anew each time would take a time in the square of their length."""
    process = start(SINGLE, "fields.hdf.series", output__fields=1)
    folder = run.scratch / "out"
    with open(folder / "fields.vtkhdf.series") as one, open(folder / "fields.hdf.series") as other:
        least = len(list(folder.glob("fields/*"))) + 3
        wait_until((folder / f"fields/step-{least:09}.vtkhdf").exists)
        kill(process)
        for index in (one, other):
            listed = [file["name"] for file in json.load(index)["files"]]
            steps = range(max(len(listed), least))
            assert listed == [f"fields/step-{step:09}.vtkhdf" for step in steps]
