"""Share mode over MPI, on this machine alone."""

import os
import signal
import time
from pathlib import Path

import pytest
from cases import CAVITY, DOOMED, DUCT, FULL, SWIRL, TIERS, WAKE, essence


def messages(outcome):
    return [line for line in outcome.stderr.splitlines() if line.startswith("orchestrate:")]


def children(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    return sorted(int(pid) for path in lists for pid in path.read_text().split())


@pytest.mark.parametrize("tier", TIERS)
def test_a_sphere_across_the_cuts(run, tier):
    whole = essence(run(DUCT, f"--policy single --tiers {tier}"))
    for ranks in (2, 3, 4):
        run.spread(ranks)
        cut = run(DUCT, f"--policy share --tiers {tier}")
        assert [lane["rank"] for lane in cut["lanes"]] == list(range(ranks))
        assert (cut["link.transport"], essence(cut)) == ("mpi", whole)


def test_ranks_divide_the_cards_of_their_host(run):
    whole = essence(run(SWIRL, "--policy single", time__steps=6))
    run.simulate()
    run.spread(2)
    cut = run(SWIRL, "--policy share", time__steps=6)
    assert [(lane["rank"], lane["device"]) for lane in cut["lanes"]] == [
        (0, "cuda:0"),
        (1, "cuda:1"),
    ]
    assert essence(cut) == whole


def test_a_checkpoint_resumes_on_any_number_of_ranks(run):
    expected = essence(run(WAKE, "--policy single"))
    for ranks, steps in [(3, 30), (1, 60), (2, 100)]:
        run.spread(ranks)
        outcome = run(WAKE, "--policy share --out cut --resume", time__steps=steps)
    assert outcome["resumed_from"] == 60 and essence(outcome) == expected


def test_audits_heal_a_flip_on_another_rank(run):
    clean = run(WAKE, "--policy single --tiers f32")
    run.spread(2)
    healed = run(WAKE, "--policy share --tiers f32 --inject step=57,cell=10:15,bit=22", **FULL)
    assert (healed["status"], healed["state_hash"]) == ("recovered", clean["state_hash"])
    assert [event["device"] for event in healed.events] == ["cpu of rank 1"]


@pytest.mark.parametrize(
    ("case", "options", "status", "cause"),
    [
        (CAVITY, "--policy share --set fluid.viscosty=1", 2, "did you mean"),
        (CAVITY, "--policy share --set solver=fvm", 2, "cannot be cut"),
        (CAVITY, "--policy split", 2, "does not span ranks"),
        (CAVITY, "--policy share --out .", 2, "not empty"),
        (DOOMED, "--policy share", 3, "unstable"),
    ],
    ids=["key", "fvm", "policy", "folder", "unstable"],
)
def test_a_failure_ends_all_ranks_with_one_message(run, case, options, status, cause):
    run.spread(3)
    (message,) = [m for m in messages(run.text(case, options, expect=status)) if "warning" not in m]
    assert cause in message


@pytest.mark.parametrize(("own", "cause"), [("absent.cfg", "absent.cfg"), ("other.cfg", "another")])
def test_one_rank_with_bad_input_ends_all(run, own, cause):
    run.spread(2)
    (run.scratch / "other.cfg").write_text(CAVITY.replace("0.02", "0.03"))
    program = run.command(CAVITY, "--policy share")[len(run.launcher) : -1]
    run.launcher += [*program, own, ":", "-n", "1"]
    run.launcher[run.launcher.index("-n") + 1] = "1"
    (message,) = messages(run.text(CAVITY, "--policy share", expect=2))
    assert cause in message


def test_a_killed_rank_ends_all_and_leaves_the_checkpoint_whole(run):
    run.spread(3)
    endless = {"time__steps": 10**8, "output__checkpoint": 50, "output__fields": 0}
    launcher = run.start(WAKE, "--policy share --out cut", **endless)
    while not (run.scratch / "cut/checkpoint.h5").exists() and launcher.poll() is None:
        time.sleep(0.01)
    ranks = children(launcher)
    os.kill(ranks[1], signal.SIGKILL)
    assert run.finish(launcher, expect=None).status != 0

    run.spread(1)
    stopped = run(WAKE, "--policy share --out cut --resume --max-time 0:00:01", **endless)
    assert stopped["resumed_from"] >= 50
    whole = run(WAKE, "--policy single", time__steps=stopped["steps"])
    assert stopped["state_hash"] == whole["state_hash"]
