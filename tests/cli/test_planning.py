"""Plans for simulated cards with memory that others hold, noisy timings and a cache."""

import json
import re

import pytest
from cases import CAVITY, EXAMPLES, UNRUN

GIB = 1 << 30
CUBE = """
domain = { size = [1.0, 1.0, 1.0]; cells = [684, 684, 684]; };
fluid = { viscosity = 0.001; };
boundaries = { x = "wall"; z = "wall"; y_min = "wall";
               y_max = { type = "wall"; velocity = [1.0, 0.0, 0.0]; }; };
time = { steps = 10; };
"""
ALONE = "plan --policy single --tiers f32 --devices cuda:0"


def cube(edge):
    return {"domain__cells": f"[{edge},{edge},{edge}]"}


def offered(outcome):
    """The GiB that a refusal says the role can have, and those that are free."""
    found = re.search(r"can have ([\d.]+) GiB of the ([\d.]+) GiB that is free", outcome.stderr)
    assert found, outcome.stderr
    return float(found[1]), float(found[2])


def test_a_case_that_needs_all_of_a_card_is_refused(run):
    run.simulate("rtx3090", UNRUN)
    refusal = run(CUBE, ALONE, expect=2)
    assert "needs 23.7 GiB" in refusal.stderr and "domain.cells" in refusal.stderr
    assert offered(refusal) == (23.1, 23.6)
    assert run(CUBE, ALONE, **cube(672))["lanes.0.memory_bytes"] > 22 * GIB


def test_free_memory_is_asked_each_time(run):
    run.simulate("rtx3090:held=16G", UNRUN)
    assert offered(run(CUBE, ALONE, expect=2, **cube(512)))[1] == 7.61
    run.simulate("rtx3090", UNRUN)
    run(CUBE, ALONE, **cube(512))
    run.simulate("rtx3090:held=20G", UNRUN)
    assert offered(run(CUBE, ALONE, expect=2, **cube(512)))[1] == 3.61


def test_only_the_libraries_that_the_run_loads_are_set_aside(run):
    run.simulate("rtx3090:held=20G,rtx3090:held=20G")

    def room(options, **settings):
        return offered(run(CUBE, f"plan --tiers f32 {options}", expect=2, **settings))[0]

    alone, pair = "--policy single --devices cuda:0", "--policy split --devices cuda:0,cuda:1"
    bare = room(alone)
    assert room(alone, solver="fvm", fvm__transform="portable") == bare
    for transform in "fft", "dense":
        assert room(alone, solver="fvm", fvm__transform=transform) == pytest.approx(
            bare - 0.25, abs=0.1
        )
    assert room(pair, link__transport="host") == bare
    assert room(pair, link__transport="nccl") == pytest.approx(bare - 0.5, abs=0.05)


def test_roles_tiles_members_and_slabs_keep_to_what_is_free(run):
    run.simulate("rtx3090:held=22G,titanv", UNRUN)
    moved = run(CUBE, "plan --policy single --tiers f32", **cube(400))
    assert moved["lanes.0.device"] == "cuda:1" and "that is free" in moved["warnings.0"]

    both = "--tiers f32 --devices cuda:1,cuda:0"
    audited = run(CUBE, f"plan --policy split {both}", validate__every=20, **cube(400))
    assert audited["lanes.1.memory_bytes"] < 1.5 * GIB
    shared = run(CUBE, f"plan --policy share {both}", **cube(400))
    assert shared["lanes.1.memory_bytes"] < 1.5 * GIB
    members = "plan --policy ensemble --members 4 --devices cuda:0"
    assert "2 of the 4 members" in run(CUBE, members, expect=2, **cube(180)).stderr


def test_a_machine_file_may_give_the_free_memory(run):
    file = EXAMPLES / "machines/rtx3090-titanv.json"
    assert offered(run(CUBE, f"{ALONE} --machine {file}", expect=2))[1] == 23.5
    machine = json.loads(file.read_text())
    machine["devices"][0]["memory_free_bytes"] = 5 * GIB
    (run.scratch / "busy.json").write_text(json.dumps(machine))
    assert offered(run(CUBE, f"{ALONE} --machine busy.json", expect=2))[1] == 5


def test_a_rate_is_timed_past_the_cache_and_after_a_warm_up(run):
    run.simulate("rtx4090:l2=72M:cold=3000", UNRUN)
    bound = 1008e3 / (2 * 19 * 4)  # MLUPS at the card's bandwidth
    assert 0.95 * bound < run(CUBE, ALONE, **cube(256))["lanes.0.mlups"] < bound


@pytest.mark.parametrize(
    ("card", "case", "tolerance", "tiers"),
    [
        ("rtx4090", CUBE, 1e-9, ["f64"]),  # memory limits both, so df64 and f64 tie
        ("rtx3090:l2=6M", CUBE, 1e-9, ["df64", "f64"]),
        ("titanv", CAVITY, 1e-5, ["f32", "f64"]),  # launches take all the time
    ],
    ids=["tie", "throttled", "small"],
)
def test_noise_does_not_change_the_tier(run, card, case, tolerance, tiers):
    size = cube(256) if case is CUBE else {"domain__cells": "[8,8]"}
    chosen = []
    for seed in range(20):
        run.simulate(f"{card}:jitter=10:stall=200:cold=1000:seed={seed}", UNRUN)
        plan = run(
            case,
            "plan --devices cuda:0,cuda:0",
            validate__tolerance=tolerance,
            validate__every=20,
            **size,
        )
        chosen.append(plan["lanes.0.tiers"])
    assert chosen == 20 * [tiers]
