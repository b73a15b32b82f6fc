"""Samples are reduced on the device, and what falls between them stays in its queue."""

import json
from collections import Counter, defaultdict
from statistics import median

import pytest
from cases import DOOMED, DUCT, LIGHT, SOLVERS, SWIRL, WAKE, essence

LARGE = """
domain = { size = [1.0, 1.0, 1.0]; cells = [256, 256, 256]; };
fluid = { viscosity = 0.01; density = 1.0; force = [0.1, 0.0, 0.0]; };
boundaries = { y = "wall"; };
bodies = ({ shape = "sphere"; center = [0.3, 0.5, 0.5]; radius = 0.05; },
          { shape = "sphere"; center = [0.7, 0.5, 0.5]; radius = 0.03; });
reference = { velocity = 1.0; length = 0.1; };
time = { steps = 300; };
output = { every = 30; average_from = 0.0; profile = "y";
           probes = ([0.1, 0.2, 0.3], [0.5, 0.5, 0.5], [0.9, 0.7, 0.95]); };
"""

RODS = """
bodies = ({ shape = "cylinder"; center = [0.3, 0.3]; radius = 0.08; },
          { shape = "cylinder"; center = [0.7, 0.35]; radius = 0.1; });
"""


def counted(run, case, options, **overrides):
    path = run.scratch / "counts"
    path.unlink(missing_ok=True)
    run.environment["GPUSIM_COUNTS"] = str(path)
    run(case, options + " --out out --force", **overrides)
    processes = map(json.loads, path.read_text().splitlines())
    return next(counts for counts in processes if counts["program"] == "orchestrate")


def everything(outcome):
    return essence(outcome), outcome["steps"], (outcome.folder / "bodies.csv").read_text()


def test_a_sample_of_a_large_run_is_one_wait_and_one_small_copy(run):
    run.simulate(
        "h100",
        ",".join(f"all:skip:over=4K:kernel={name}" for name in ("lbm_", "sample_", "reduce_")),
    )
    run.environment["GPUSIM_LOG"] = str(run.scratch / "log")
    run(LARGE, "--policy single --tiers f32", **LIGHT)

    step = 300
    by_sample: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for line in reversed((run.scratch / "log").read_text().splitlines()):
        _, _, key, amount, *kernel = line.split()
        by_sample[(step + 29) // 30][key] += int(amount)
        step -= key == "launches" and "/step_" in "".join(kernel)
    samples = [by_sample[index] for index in range(2, 10)]

    # On a busy machine a leg may also end by the clock, which is another wait.
    assert median(counts["waits"] for counts in samples) == 1
    for counts in samples:
        assert 0 < counts["bytes_to_host"] + counts["bytes_to_device"] < 1e6
        assert counts["allocations"] == counts["frees"] == 0


@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_a_card_that_queues_its_loads_gives_the_results_of_the_cpu(run, solver):
    settings = {"output__every": 45, "output__profile": "y", **solver, **LIGHT}
    expected = everything(run(WAKE, "--policy single --tiers f32", **settings))
    run.simulate("rtx3090")
    assert everything(run(WAKE, "--policy single --tiers f32", **settings)) == expected


@pytest.mark.parametrize("axis", "xyz")
def test_a_profile_does_not_depend_on_the_slabs(run, axis):
    settings = {"output__profile": axis, "output__probes": "([1.0, 0.5, 2.2])", **LIGHT}
    expected = everything(run(DUCT, "--policy single --tiers f32", **settings))
    shared = run(DUCT, "--policy share --tiers f32 --devices cpu:0,cpu:1", **settings)
    assert everything(shared) == expected


@pytest.mark.parametrize("policy", ["single", "split"])
@pytest.mark.parametrize("bodies", ["", RODS], ids=["by a check", "by the loads"])
def test_a_card_names_the_step_and_cell_of_a_blow_up_that_it_has_passed(run, bodies, policy):
    def outcome():
        options = f"--policy {policy} --tiers f32" + ",f64" * (policy == "split")
        done = run(DOOMED + bodies, options, expect=3, output__every=700, **LIGHT)
        tables = [path.read_text() for path in sorted(done.folder.glob("[sb]*.csv"))]
        return done["instability"], done["steps"], done["error"], done["results"], tables

    expected = outcome()
    run.simulate("rtx3090")
    assert outcome() == expected


def test_a_card_finds_the_flow_steady_at_the_step_that_the_cpu_does(run):
    settings = {"time__steps": 20000, "time__steady": 1e-2, "output__every": 1000, **LIGHT}
    expected = run(WAKE, "--policy single --tiers f32", **settings)
    assert expected["results.converged"]
    run.simulate("rtx3090")
    assert everything(run(WAKE, "--policy single --tiers f32", **settings)) == everything(expected)


@pytest.mark.parametrize("policy", ["single", "split", "redundant", "ensemble", "share"])
def test_the_timing_accounts_for_the_wall_time(run, policy):
    outcome = run(WAKE, f"--policy {policy}")
    assert list(outcome["timing"]) == ["setup", "stepping", "sampling", "checking", "output"]
    assert min(outcome["timing"].values()) > 0
    assert sum(outcome["timing"].values()) == pytest.approx(outcome["seconds"], rel=1e-9)
    assert "% stepping" in (outcome.folder / "report.html").read_text()


def test_the_last_checkpoint_and_the_hash_are_one_pass_over_the_state(run):
    run.simulate("rtx3090")
    options = "--policy single --tiers f32"
    bare = counted(run, DUCT, options, **LIGHT)
    saved = counted(run, DUCT, options, output__fields=0)
    assert (run.scratch / "out/checkpoint.h5").exists()
    assert saved["bytes_to_host"] - bare["bytes_to_host"] < 3000  # of a state of 1.2 MB
    assert run(DUCT, options)["state_hash"] == run(DUCT, options, **LIGHT)["state_hash"]


@pytest.mark.parametrize(("fields", "culprit"), [(0, "checkpoint"), (20, "vtkhdf")])
def test_a_write_that_fails_behind_the_run_ends_it(run, fields, culprit):
    command = run.command
    run.command = lambda *words, **keys: ["prlimit", "--fsize=65536", *command(*words, **keys)]
    options = {"time__steps": 10**7, "output__every": 10**6, "output__checkpoint": 20}
    failed = run(SWIRL, "--policy single --tiers f32", expect=4, output__fields=fields, **options)
    assert culprit in failed["error"] and failed["steps"] < 10**7
    assert not list(failed.folder.glob("checkpoint*")) + list(failed.folder.glob("**/*.part"))
