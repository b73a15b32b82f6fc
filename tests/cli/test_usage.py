"""The command line, plans, and what a run leaves behind."""

import json
import os
import pty
import subprocess

import pytest
from cases import CAVITY, DOOMED, DUCT, EXAMPLES, LIGHT, SOLVERS, WAKE


def test_help_and_version(run):
    assert "--inject" in run.text(None, "--help").stdout
    assert run.text(None, "--version").stdout.startswith("orchestrate ")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--bogus", "no option --bogus"),
        ("--threads 0", "--threads takes"),
        ("--max-time 10:00", "H:MM:SS"),
        ("--resume", "--out"),
        ("--devices cuda:7", "cuda:7"),
        ("--tiers f128", "f128"),
        ("--policy nonesuch", "nonesuch"),
        ("--vary mirror-x", "redundant"),
        ("--policy redundant --vary mirror-z", "3-D"),
        ("--members 4", "ensemble"),
        ("--machine m.json", "does not apply"),
        ("--inject step=1,bit=3", "lacks cell="),
        ("--inject step=1,step=2", "twice"),
        ("--inject step=1,cell=1:x,bit=3", "cannot read"),
        ("--inject step=101,cell=1:1,bit=3", "from 1 to 100"),
        ("--inject step=1,cell=24:1,bit=3", "23:23:0"),
        ("--inject step=1,cell=1:1,bit=3,lane=2", "has 2"),
        ("--tiers df64 --inject step=1,cell=1:1,bit=64", "0 to 63"),
        ("--inject step=1,cell=1:1,bit=3+step=2,bit=3", "lacks cell="),
        ("--inject step=1,cell=1:1,component=9,bit=3", "0 to 8"),
        ("--inject step=1,cell=1:1,array=flags,bit=3", "a cell or an array"),
        ("--policy single --inject step=1,array=flags,bit=3", "validate.guard"),
        ("--set fluid.viscosty=1", 'did you mean "viscosity"'),
        ("--set domain.cells=[2000000,2000000]", "domain.cells"),
    ],
)
def test_bad_input_is_explained_before_anything_is_written(run, options, complaint):
    outcome = run(CAVITY, options, expect=2)
    assert complaint.lower() in outcome.stderr.lower()
    assert complaint.lower() in outcome["error"].lower()
    assert not (run.scratch / "runs").exists()


def test_a_case_too_large_for_memory_names_its_line(run):
    outcome = run(
        DUCT.replace("37, 19, 23", "3700, 1900, 2300").replace('"0.05*sin(x)"', "0"), expect=2
    )
    assert "case.cfg:2" in outcome.stderr and "too large" in outcome.stderr


def test_earlier_results_are_never_overwritten(run):
    first, second = run(CAVITY), run(CAVITY)
    assert [first.folder.name, second.folder.name] == ["case-001", "case-002"]
    before = (first.folder / "report.json").read_text()
    assert "--force" in run(CAVITY, f"--out {first.folder}", expect=2).stderr
    assert (first.folder / "report.json").read_text() == before
    assert run(CAVITY, f"--out {first.folder} --force", time__steps=7)["steps"] == 7


@pytest.mark.parametrize("policy", ["auto", "split", "single", "redundant", "ensemble"])
def test_every_policy_leaves_a_report(run, policy):
    outcome = run(WAKE, f"--policy {policy}")
    assert (outcome.folder / "report.json").read_text() == outcome.stdout
    assert (outcome["format"], outcome["status"], outcome["policy"]) == (1, "ok", policy)
    assert (outcome["cells"], outcome["steps"]) == (1200, 100)
    assert outcome["time"] == pytest.approx(100 * outcome["dt"])
    assert all(lane["mlups"] > 0 and lane["reason"] for lane in outcome["lanes"])
    assert [int(row["step"]) for row in outcome.rows("series.csv")] == list(range(0, 101, 10))
    assert (outcome["verdict.headline"] == "Unchecked") == (policy == "single")
    assert outcome["verdict.headline"] in (outcome.folder / "report.html").read_text()
    assert (outcome.folder / "noise.csv").exists() == (policy != "single")


def test_the_resolved_files_repeat_the_run(run):
    first = run(WAKE, "--policy split", fluid__viscosity=0.03, validate__window=7)
    again = run(first.folder / "case.resolved.cfg", f"--policy {first.folder}/policy.resolved.cfg")
    assert again["state_hash"] == first["state_hash"]
    assert again["validation.window"] == 7


def test_the_summary_names_a_faster_tier_and_quiet_prints_nothing(run):
    summary = run.text(EXAMPLES / "cavity.cfg", "--policy split", time__steps=40).stdout
    assert "Validated" in summary and "try --tiers f64" in " ".join(summary.split())
    silent = run.text(CAVITY, "--quiet")
    assert silent.stdout == silent.stderr == ""


def test_a_terminal_gets_a_progress_line(run):
    ours, theirs = pty.openpty()
    subprocess.run(
        run.command(CAVITY),
        cwd=run.scratch,
        env=run.environment,
        stdout=theirs,
        stderr=theirs,
        check=True,
    )
    os.close(theirs)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    assert "\rstep 1 of 100" in shown and "MLUPS" in shown and "left" in shown


@pytest.mark.parametrize("policy", ["auto", "split", "single", "redundant", "ensemble"])
def test_a_flow_that_blows_up_stops_promptly(run, policy):
    outcome = run(DOOMED, f"--policy {policy}", expect=3, output__checkpoint=0)
    step = outcome["instability.step"]
    assert outcome["status"] == "unstable" and 0 < step < 5000
    assert f"step {step}" in outcome.stderr and "cell" in outcome.stderr
    assert not (outcome.folder / "checkpoint.h5").exists()


def test_a_plan_runs_nothing(run):
    plan = run(EXAMPLES / "cavity.cfg", "plan --policy split")
    assert [lane["tier"] for lane in plan["lanes"]] == ["df64", "f64"]
    assert plan["reynolds"] == pytest.approx(100)
    assert plan["tau"] == pytest.approx(0.5 + 3 * 0.01 * plan["dt"] / plan["dx"] ** 2)
    assert plan["expected_seconds"] > 0
    assert not (run.scratch / "runs").exists()


def test_a_plan_for_another_machine(run):
    machine = next((EXAMPLES / "machines").glob("*.json"))
    big = {"domain__cells": "[555,285,345]", "fluid__force": "[0.2,0,0]", "bodies": "()"}
    plan = run(DUCT, f"plan --policy split --machine {machine}", **big)
    cards = {device["id"]: device for device in json.loads(machine.read_text())["devices"]}
    assert [lane["tier"] for lane in plan["lanes"]] == ["df64", "f64"]
    assert "3090" in plan["lanes.0.name"] and plan["rates"] == "estimated"
    assert plan["validation.tiles"] > 1
    assert all(
        lane["memory_bytes"] < cards[lane["device"]]["memory_bytes"] for lane in plan["lanes"]
    )


def peak_memory(run, *arguments, **overrides):
    run.environment.pop("MALLOC_PERTURB_", None)  # Meson sets it, and it touches unused pages
    process = run.start(*arguments, **overrides)
    _, status, usage = os.wait4(process.pid, 0)
    process.communicate()
    assert status == 0
    return 1024 * usage.ru_maxrss


@pytest.mark.skipif("SANITIZED" in os.environ, reason="a sanitizer takes memory of its own")
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_plan_knows_the_memory(run, solver):
    options = "--policy split --tiers f64,f64"
    case = {
        "solver": solver,
        "time__steps": 1,
        "bodies": "()",
        "fluid__force": "[0.2,0,0]",
        **LIGHT,
    }
    large = {"domain__cells": "[148,76,92]", **case}
    planned = run(DUCT, "plan " + options, **large)["memory.total_bytes"]
    planned -= run(DUCT, "plan " + options, **case)["memory.total_bytes"]
    taken = peak_memory(run, DUCT, options, **large) - peak_memory(run, DUCT, options, **case)
    assert taken == pytest.approx(planned, rel=0.1)
