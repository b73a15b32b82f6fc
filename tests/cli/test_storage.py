"""Sparse storage gives what dense storage gives, under every policy."""

import h5py
import numpy as np
import pytest
from cases import FULL, LIGHT, UNRUN, WAKE, essence

SINGLE = "--policy single --tiers f32"
DENSE, SPARSE = {"lbm__storage": "dense"}, {"lbm__storage": "sparse"}

ROCK = """
domain = { size = [21, 17, 30]; cells = [21, 17, 30]; };
fluid = { viscosity = 0.1; density = 1; force = [1e-5, 0, 2e-5]; };
bodies = ({ name = "rock"; shape = "voxels"; file = "rock.raw"; });
time = { steps = 40; dt = 1; };
output = { every = 10; probes = ([1.5, 1.5, 4.5]); };
"""


@pytest.fixture(autouse=True)
def solid(run):
    """Pores in the lowest third, and one straight hole along z."""
    solid = np.random.default_rng(1).random((30, 17, 21)) < 0.25
    solid[10:] = True
    solid[:, :3, :3] = False
    solid.astype(np.uint8).tofile(run.scratch / "rock.raw")
    return solid


def fields(outcome):
    with h5py.File(max(outcome.folder.glob("fields/*"))) as file:
        return {name: data[:].tobytes() for name, data in file["VTKHDF/PointData"].items()}


def test_the_share_of_fluid_chooses(run):
    assert run(ROCK, "plan")["lanes.0.storage"] == "sparse"
    assert ", sparse" in run.text(ROCK, "plan").stdout
    assert run(WAKE, "plan")["lanes.0.storage"] == "dense"
    assert run(ROCK, "plan", **DENSE)["lanes.0.storage"] == "dense"
    assert "lbm.storage" in run(ROCK, expect=2, lbm__storage="packed").stderr


@pytest.mark.parametrize("case", [ROCK, WAKE], ids=["rock", "wake"])
@pytest.mark.parametrize(
    "options", [SINGLE, "", "--policy redundant", "--policy share --devices cpu:0,cpu:1"]
)
def test_results_and_files_are_the_same(run, case, options):
    dense, sparse = run(case, options, **DENSE), run(case, options, **SPARSE)
    assert essence(sparse) == essence(dense) and fields(sparse) == fields(dense)
    assert sparse["verdict.headline"] == dense["verdict.headline"]


def test_tiles_pass(run):
    tiled = run(ROCK, "--tiers f32", validate__tile=16, validate__window=2, validate__every=2)
    assert tiled["validation.tiles"] > 1 and tiled["validation.failed"] == 0
    assert tiled["state_hash"] == run(ROCK, SINGLE, **DENSE)["state_hash"]


@pytest.mark.parametrize("step", [16, 17])
def test_a_flip_is_healed(run, step):
    healed = run(ROCK, f"--tiers f32 --inject step={step},cell=1:1:20,bit=0")
    assert healed["validation.guard.alarms"] == 1
    assert essence(healed) == essence(run(ROCK, SINGLE, **DENSE))


@pytest.mark.parametrize(("first", "second"), [(DENSE, SPARSE), (SPARSE, DENSE)])
def test_a_checkpoint_resumes_in_the_other_storage(run, first, second):
    run(ROCK, f"{SINGLE} --out cut", time__steps=17, **first)
    resumed = run(ROCK, f"{SINGLE} --out cut --resume", **second)
    assert (resumed["resumed_from"], resumed["lanes.0.storage"]) == (17, second["lbm__storage"])
    assert resumed["state_hash"] == run(ROCK, SINGLE)["state_hash"]


def test_slabs_hold_equal_shares_of_the_fluid(run, solid):
    first, second = run(ROCK, "plan --policy share --devices cpu:0,cpu:1")["lanes"]
    assert first["planes"] + second["planes"] == 30
    share = np.count_nonzero(~solid[: first["planes"]]) / np.count_nonzero(~solid)
    assert share == pytest.approx(0.5, abs=0.1)


def test_a_fifth_of_fluid_is_planned_with_under_half_the_memory(run):
    solid = np.ones((200, 200, 200), dtype=np.uint8)
    solid[:, np.arange(200) % 40 < 8] = 0
    solid.tofile(run.scratch / "rock.raw")
    large = {"domain__size": [200] * 3, "domain__cells": [200] * 3}
    dense, sparse = (run(ROCK, "plan " + SINGLE, **large, **each) for each in (DENSE, SPARSE))
    assert 0.2 * 148 * 200**3 < sparse["lanes.0.memory_bytes"] < dense["lanes.0.memory_bytes"] / 2

    run.simulate("rtx3090:memory=480M", UNRUN)
    on_card = f"plan {SINGLE} --devices cuda:0"
    assert run(ROCK, on_card, **large)["lanes.0.storage"] == "sparse"
    assert "memory" in run(ROCK, on_card, expect=2, **large, **DENSE).stderr


def test_on_cards(run):
    short = {"time__steps": 5, **LIGHT}
    expected = essence(run(ROCK, SINGLE, **DENSE, **short))
    run.simulate()
    for options in ("--tiers f32,f64", "--policy share --tiers f32 --devices cuda:0,cuda:1"):
        outcome = run(ROCK, options, **short, **({} if "share" in options else FULL))
        assert outcome["lanes.0.storage"] == "sparse" and essence(outcome) == expected
