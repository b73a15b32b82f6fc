"""A model in the dialect, built outside the tree from the installed files."""

import json
import math
import os
import shutil
from pathlib import Path

import orchestrate
import pytest
from conftest import NATIVE, ROOT, output

PAIR = "rtx3090,titanv"
CASE = ROOT / "examples/heat/heat.cfg"
EXACT = (1 - 1.6 * math.sin(math.pi / 400) ** 2) ** 2000 / math.tan(math.pi / 400) / 200


def build(folder, **variables):
    shutil.copytree(ROOT / "examples/heat", folder / "my heat")
    sources = sorted(folder.glob("my heat/*.c"))
    output(NATIVE / "bin/orchestrate-build", "-o", folder / "heat.so", *sources, **variables)
    return folder / "heat.so"


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    return build(tmp_path_factory.mktemp("heat"))


def run(model, options, cards=None, **variables):
    command = NATIVE / "bin/orchestrate", "--json", "--model", model, *options.split(), CASE
    return json.loads(output(*command, cards=cards, **variables))


def test_df64_keeps_twelve_digits(heat):
    report = orchestrate.run(CASE, model=heat, policy="split")
    assert (report["lanes"][0]["tier"], report["verdict"]["headline"]) == ("df64", "Validated")
    bound = report["uncertainty"]["heat"]["rounding"]
    assert abs(report["results"]["heat"] - EXACT) <= bound < 1e-12 * EXACT
    assert report.fields()["state"].sum() / 200 == pytest.approx(EXACT, rel=1e-12)


@pytest.mark.parametrize("tier", ["f32", "df64", "f64"])
def test_one_hash_on_the_cpu_and_on_both_cards(heat, tier):
    options = f"--policy single --tiers {tier} --set time.steps=100 --devices"
    hashes = {run(heat, f"{options} {card}", PAIR)["state_hash"] for card in ("cuda:0", "cuda:1")}
    assert hashes == {run(heat, f"{options} cpu")["state_hash"]}


def test_on_cards_it_is_checked_healed_and_routed(heat):
    short = "--set time.steps=100 --policy split"
    healed = run(heat, f"{short} --inject step=10,cell=99:0,bit=20", PAIR)
    assert [lane["device"] for lane in healed["lanes"]] == ["cuda:0", "cuda:1"]
    assert (healed["status"], healed["state_hash"]) == ("recovered", run(heat, short)["state_hash"])
    routed = '--set time.steps=40 --set workloads=({name="heat";digits=12;throughput_bound=true;})'
    tiers = [run(heat, f"{routed} --devices cuda:{n}", PAIR)["lanes"][0]["tier"] for n in (0, 1)]
    assert tiers == ["df64", "f64"]
    ensemble = "--set time.steps=20 --policy ensemble --members 2"
    assert (
        run(heat, f"{ensemble} --devices cuda:0", PAIR)["state_hash"]
        == run(heat, ensemble)["state_hash"]
    )


def test_without_nvcc_it_stays_on_the_cpu(tmp_path):
    report = run(build(tmp_path, NVCC=""), "--set time.steps=40", PAIR)
    assert [lane["device"] for lane in report["lanes"]] == ["cpu:0", "cpu:1"]


def test_a_file_that_is_no_model_is_refused():
    Path("empty.c").touch()
    output("cc", "-shared", "empty.c", "-o", "empty.so")
    causes = {
        "absent.so": "No such file",
        "empty.c": "shared library",
        "empty.so": "orch_define_model",
    }
    for file, cause in causes.items():
        assert cause in output(NATIVE / "bin/orchestrate", "--model", file, CASE, expect=2)
    assert not os.path.exists("runs")
