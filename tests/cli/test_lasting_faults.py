"""No lasting fault of a card ends in a pass with a wrong result, and no healthy card is blamed.

The campaign draws a case, a mode and a fault from each seed. For a long one:

    FAULT_SEEDS=0:500 python3 -m pytest tests/cli/test_lasting_faults.py -k campaign
"""

import os
import random
from collections import Counter

import pytest
from cases import CAVITY, SMALL_DUCT, WAKE

# With no wall or inlet, a state of zeros is a flow like any other.
VORTEX = """
domain = { size = ["2*pi", "2*pi"]; cells = [20, 20]; };
fluid = { viscosity = 0.05; };
initial = { velocity = ["sin(x)*cos(y)", "-cos(x)*sin(y)"]; };
output = { every = 10; };
"""
# Its loads take a larger launch than the control sample's.
PLATE = """
domain = { size = [0.6, 15.0]; cells = [6, 150]; };
fluid = { viscosity = 0.05; density = 1.0; force = [0.0, 1.0]; };
bodies = ({ shape = "box"; min = [0.19, 0.5]; max = [0.41, 14.5]; });
reference = { velocity = 1.0; };
output = { every = 10; };
"""
CASES = {
    "cavity": CAVITY,
    "wake": WAKE.replace("60, 20", "36, 12"),
    "vortex": VORTEX,
    "plate": PLATE,
    "duct": SMALL_DUCT.replace("every = 3", "every = 10"),
}
CARDS = "--devices cuda:0,cuda:1"
MODES = {
    "auto": "--policy auto",
    "split": "--policy split",
    "fast": "--policy fast",
    "tiles": "--policy auto --set validate.window=2 --set validate.tile=8",
    "redundant": "--policy redundant",
    "one-tier": "--policy redundant --tiers f32,f32",
    "mirror": "--policy redundant --tiers f32,f32 --vary mirror-y",
    "ensemble": "--policy ensemble --members 4",
    "share": "--policy share --tiers f32 --set validate.every=auto",
}
SOLVERS = ["", "--set solver=fvm", "--set solver=fvm --set fvm.transform=dense"]

# Those that give wrong numbers are drawn most often.
OF_KERNELS = {"zeros": 16, "skip": 4, "error": 1, "watchdog": 1, "hang": 1, "crash": 1, "poison": 1}
OTHERS = [
    *("poison-load", "peer-hang", "peer-zeros", "nccl-hang", "nccl-zeros", "nccl-init-hang"),
    *("nccl-free-hang", "nccl-abort-together", "cufft-error", "cublas-error", "graphs-missing"),
    *("capture-refused", "instantiate-refused", "sanitizer"),
]
SEEDS = range(*map(int, os.environ.get("FAULT_SEEDS", "0:6").split(":")))


def run_cleanly(run, case, options):
    """The outcome, and how often the program launched each kernel on each card."""
    run.simulate()
    log = run.scratch / "log"
    run.environment["GPUSIM_LOG"] = str(log)
    process = run.start(case, f"{options} --json")
    clean = run.finish(process)
    del run.environment["GPUSIM_LOG"]
    assert clean["status"] == "ok" or {event["kind"] for event in clean.events} == {"escalation"}
    lines = [line.split() for line in log.read_text().splitlines()]
    own = [line for line in lines if line[0] == str(process.pid) and line[2] == "launches"]
    return clean, Counter((int(line[1]), line[4]) for line in own)


def draw_fault(draw, launches):
    card, kernel = draw.choice(sorted(launches))
    if draw.random() < 0.1:
        return card, f"{card}:{draw.choice(OTHERS)}:after={draw.randrange(6)}"
    (kind,) = draw.choices(list(OF_KERNELS), list(OF_KERNELS.values()))
    pattern = draw.choice([kernel, kernel, kernel, kernel.split("/")[0], ""])
    count = sum(n for (on, name), n in launches.items() if on == card and pattern in name)
    fault = f"{card}:{kind}:kernel={pattern}*:after={draw.randrange(count)}"
    return card, fault + draw.choice(["", "", ":over=128"])


def numbers(tree, path=""):
    if isinstance(tree, (dict, list)):
        for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from numbers(branch, f"{path}.{key}")
    else:
        yield path, tree


def escalations(outcome):
    return [event["to"] for event in outcome.events if event["kind"] == "escalation"]


def assert_same_answer(outcome, clean):
    """Without a card, a run may be in another tier, or use another library's transforms."""
    tiers = {done["lanes.0.tier"] for done in (outcome, clean)}
    if len(tiers) == 1 and clean["portable_bits"] and not escalations(clean):
        assert outcome["state_hash"] == clean["state_hash"]
        assert outcome["results"] == clean["results"]
        return
    expected = dict(numbers(clean["results"]))
    for path, value in numbers(outcome["results"]):
        assert value == pytest.approx(expected[path], rel=1e-2, abs=1e-3), path


def run_with_fault(run, case, options, fault, card, clean):
    run.simulate(faults=fault)
    run.environment["ORCHESTRATE_DEADLINE"] = "2" if "hang" in fault else "30"
    process = run.start(case, f"{options} --json")
    stdout, stderr = process.communicate(timeout=240)
    if process.returncode < 0:
        assert "crash" in fault
        return None
    outcome = run.outcome(process, stdout, stderr)
    print(fault, options, "->", outcome.status, outcome.report.get("status"), stderr)
    events = outcome.events if outcome.report.get("validation") else []
    if "poison" not in fault:  # which takes every card
        assert {event["device"] for event in events if event["kind"] != "escalation"} <= {
            None,
            f"cuda:{card}",
        }
        assert f"orchestrate: cuda:{1 - card}" not in stderr
    if outcome.status == 0:
        assert_same_answer(outcome, clean)
        assert len(escalations(outcome)) <= len(escalations(clean))
    return outcome


@pytest.mark.parametrize("seed", SEEDS)
def test_a_campaign_of_lasting_faults(run, seed):
    draw = random.Random(seed)
    name, mode = draw.choice(sorted(CASES)), draw.choice(sorted(MODES))
    solver = "" if mode in ("share", "tiles") or name == "duct" else draw.choice(["", *SOLVERS])
    options = f"{MODES[mode]} {CARDS} {solver} --set time.steps={30 if solver else 70}"
    options += f" --set output.fields=0 --set output.checkpoint={draw.choice([0, 25, 1000])}"
    print(name)
    clean, launches = run_cleanly(run, CASES[name], options)
    for _ in range(2):
        card, fault = draw_fault(draw, launches)
        run_with_fault(run, CASES[name], options, fault, card, clean)


@pytest.mark.parametrize(
    ("name", "mode", "fault"),
    [
        ("vortex", "auto", "0:zeros:kernel=step:after=45"),
        ("vortex", "auto", "0:zeros:kernel=import"),
        ("cavity", "auto", "1:zeros:kernel=step:after=5"),
        ("cavity", "auto", "1:zeros:kernel=checksum:after=31"),
        ("plate", "one-tier", "1:zeros:kernel=lbm_load:after=5:over=128"),
        ("plate", "auto", "0:zeros:kernel=lbm_load:after=5:over=128"),
        ("vortex", "ensemble", "1:zeros:kernel=jitter:after=60"),
        ("wake", "share", "1:zeros:kernel=step:after=150"),
    ],
)
def test_the_faulty_card_is_removed(run, name, mode, fault):
    options = f"{MODES[mode]} {CARDS} --set time.steps=70 --set output.checkpoint=25"
    clean, _ = run_cleanly(run, CASES[name], options)
    outcome = run_with_fault(run, CASES[name], options, fault, int(fault[0]), clean)
    removed = [event["device"] for event in outcome.events if event["kind"] == "device-lost"]
    assert (outcome["status"], removed) == ("recovered", [f"cuda:{fault[0]}"])
    assert outcome.rows("series.csv") == clean.rows("series.csv")
