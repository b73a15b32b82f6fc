"""Molecular dynamics: its numbers against NumPy's, its bits, its checks and its doubts."""

import re

import numpy as np
import pytest
from cases import EXAMPLES
from conftest import long_runs
from particle_oracle import last_state, pair_terms, shaken_crystal, verlet, xyz

SINGLE = "--policy single --tiers "
LIQUID = """
solver = "md"; time = { steps = 120; equilibrate = 25; };
particles = { potential = "lennard-jones"; cutoff = 1.8; count = 250; density = 0.8;
              temperature = 2; };
"""
SKEWED = np.array([[8.0, 0, 0], [2.0, 7.9, 0], [-1.5, 1.0, 8.1]])
BOXES = {
    "all pairs": ((4, 4, 5), np.diag([5.0, 5.1, 5.6]), "all-pairs"),
    "lists": ((7, 7, 7), np.diag([8.0, 8.2, 7.9]), "lists"),
    "skewed": ((7, 7, 7), SKEWED, "lists"),
    "thin": ((4, 4, 19), np.diag([5.0, 5.0, 22.0]), "lists"),
}


def from_file(run, positions, velocities, edges, cutoff=2.5, kappa=None):
    (run.scratch / "start.xyz").write_text(xyz(positions, velocities, edges))
    potential = '"lennard-jones"' if kappa is None else f'"yukawa"; kappa = {kappa}'
    return f"""solver = "md"; time = {{ steps = 30; dt = 0.005; }}; output = {{ every = 30; }};
    particles = {{ potential = {potential}; cutoff = {cutoff}; file = "start.xyz"; }};"""


def doubts(outcome):
    return [doubt["kind"] for doubt in outcome["verdict.doubts"]]


@pytest.mark.parametrize("kappa", [None, 1.5])
@pytest.mark.parametrize("box", BOXES)
def test_a_trajectory_is_that_of_numpy(run, box, kappa):
    cells, edges, search = BOXES[box]
    positions, velocities = shaken_crystal(cells, edges, speed=1.5)
    case = from_file(run, positions, velocities, edges, kappa=kappa)
    positions, velocities = verlet(positions, velocities, 30, 0.005, edges, 2.5, kappa)
    _, energy, virial = pair_terms(positions, edges, 2.5, kappa)
    kinetic, density = (velocities**2).sum(1).mean() / 2, len(positions) / np.linalg.det(edges)
    for tier, tolerance in {"f64": 1e-12, "df64": 1e-11, "f32": 2e-6}.items():
        outcome = run(case, SINGLE + tier)
        assert outcome["particles.search"] == search
        expected = {
            "potential_energy": energy,
            "kinetic_energy": kinetic,
            "temperature": 2 * kinetic * len(positions) / (3 * len(positions) - 3),
            "pressure": density * (2 * kinetic + virial) / 3,
        }
        for name, value in expected.items():
            assert outcome["results"][name] == pytest.approx(value, rel=tolerance), (tier, name)
        assert np.abs(last_state(outcome)[0] - positions).max() < 20 * tolerance


def test_a_dense_drop_outgrows_the_first_lists(run):
    edges = np.diag([30.0] * 3)
    positions = np.indices((6, 6, 6)).reshape(3, -1).T * 1.1 - 2
    outcome = run(from_file(run, positions, 0 * positions, edges), SINGLE + "f64", time__steps=1)
    first = float(outcome.rows("series.csv")[0]["potential_energy"])
    assert first == pytest.approx(pair_terms(positions, edges, 2.5)[1], rel=1e-13)


def test_f32_keeps_its_digits_in_a_large_box_and_far_from_it(run):
    edges = np.diag([60.0] * 3)
    positions, velocities = shaken_crystal((3, 3, 3), np.diag([3.4] * 3))
    case = from_file(run, positions % 3.4 + 6e4 + 28, velocities, edges)
    single, double = (run(case, SINGLE + tier)["results.kinetic_energy"] for tier in ("f32", "f64"))
    assert single == pytest.approx(double, rel=1e-6)


@pytest.mark.parametrize("tier", ["f32", "df64", "f64"])
def test_one_hash_on_every_device_however_the_run_is_cut(run, tier):
    options, steps = SINGLE + tier, {"time__steps": 40}
    expected = run(LIQUID, options + " --threads 1", **steps)
    assert expected["portable_bits"]
    assert run(LIQUID, options, output__every=7, **steps)["state_hash"] == expected["state_hash"]
    run.simulate("rtx3090")
    found = run(LIQUID, options + " --devices cuda:0", output__every=40, **steps)
    assert found["state_hash"] == expected["state_hash"]
    assert found["results.pressure"] == expected["results.pressure"]


def test_a_resumed_run_leaves_the_same_files(run):
    keys = {"output__every": 10, "output__trajectory": 40, "time__steps": 560}
    whole = run(LIQUID, SINGLE + "f32 --out whole", **keys)
    run(LIQUID, SINGLE + "f32 --out parts", **{**keys, "time__steps": 233})
    resumed = run(LIQUID, "--resume --out parts", **keys)
    assert resumed["results"] == whole["results"]
    for name in ("series.csv", "trajectory.xyz", "final.xyz", "rdf.csv", "msd.csv"):
        assert (resumed.folder / name).read_text() == (whole.folder / name).read_text(), name
    run(LIQUID, SINGLE + "f32 --out parts --force", time__steps=2)
    assert not (resumed.folder / "trajectory.xyz").exists()


@pytest.mark.parametrize(
    "flip",
    [
        "cell=17:0,component=0,bit=0",
        "cell=17:0,component=4,bit=30",
        "array=neighbours,word=3,bit=29",
    ],
)
@pytest.mark.parametrize("policy", ["auto", "redundant"])
def test_a_flip_is_healed(run, policy, flip):
    options = f"--policy {policy} --set output.trajectory=20"
    clean, healed = run(LIQUID, options), run(LIQUID, f"{options} --inject step=53,{flip}")
    assert (clean["status"], healed["status"]) == ("ok", "recovered")
    assert healed["state_hash"] == clean["state_hash"]
    frames = [(outcome.folder / "trajectory.xyz").read_text() for outcome in (clean, healed)]
    assert frames[0] == frames[1]


@long_runs
@pytest.mark.parametrize("policy", ["split", "redundant"])
def test_the_simulated_pair_heals_a_flip(run, policy):
    small = {"time__steps": 30, "output__every": 10, "validate__window": 4}
    expected = run(LIQUID, SINGLE + "df64", **small)["state_hash"]
    run.simulate()
    healed = run(LIQUID, f"--policy {policy} --inject step=13,cell=9:0,bit=3", **small)
    assert [lane["tier"] for lane in healed["lanes"]] == ["df64", "f64"]
    assert (healed["status"], healed["state_hash"]) == ("recovered", expected)


@pytest.mark.parametrize("potential", ['"lennard-jones"', '"yukawa"; kappa = 2'])
def test_the_pair_kernel_is_four_times_as_fast_in_df64_on_a_throttled_card(run, potential):
    """By the simulated card's clock, which counts instructions, and bytes through its cache."""
    run.simulate("rtx3090:l2=6M")
    keys = {"particles__count": 500, "particles__cutoff": 2.5, "time__steps": 1}
    times = {}
    for tier in ("df64", "f64"):
        run.environment["GPUSIM_LOG"] = str(run.scratch / tier)
        run(LIQUID.replace('"lennard-jones"', potential), SINGLE + tier, **keys)
        log = (run.scratch / tier).read_text()
        times[tier] = int(re.findall(r"kernel_nanoseconds (\d+) pair_forces", log)[-1])
    assert times["f64"] > 4 * times["df64"]


@pytest.mark.parametrize(
    ("options", "tiers"),
    [
        ("", ["f32", "df64", "f64"]),
        ("--policy split", ["df64", "f64"]),
        ("--devices cuda:0,cuda:1 --set validate.tolerance=1e-10", ["df64", "f64"]),
    ],
)
def test_policies_choose_df64_before_f64_on_the_consumer_card(run, options, tiers):
    plan = run(
        EXAMPLES / "yukawa.cfg", f"plan --machine {EXAMPLES}/machines/rtx3090-titanv.json {options}"
    )
    assert (plan["lanes.0.device"], plan["lanes.0.tiers"]) == ("cuda:0", tiers)


@long_runs
@pytest.mark.parametrize("steps", [100, 500, 1000, 3000])
@pytest.mark.parametrize("policy", ["auto", "split"])
def test_chaos_is_no_reason_to_escalate(run, policy, steps):
    outcome = run(LIQUID, f"--policy {policy}", time__steps=steps, time__equilibrate=steps // 3)
    assert (outcome["status"], outcome["verdict.headline"]) == ("ok", "Validated")
    exact = run(LIQUID, SINGLE + "f64-precise", time__steps=steps, time__equilibrate=steps // 3)
    for name in ("potential_energy", "pressure", "statistics.temperature.mean"):
        assert (
            abs(outcome[f"results.{name}"] - exact[f"results.{name}"])
            <= outcome[f"uncertainty.{name}.rounding"]
        )


@long_runs
def test_pairs_that_cross_the_cutoff_fail_no_window(run):
    keys = {
        "particles__count": 4000,
        "time__steps": 200,
        "validate__every": 20,
        "validate__shadow": 0,
    }
    outcome = run(LIQUID, **keys)
    assert (outcome["status"], outcome["lanes.0.tier"]) == ("ok", "f32")


@long_runs
def test_a_liquid_has_its_known_structure_and_diffusion(run):
    """Near the triple point, D is about 0.03, and the first peak about 3 at r = 1.09."""
    keys = {"particles__count": 500, "particles__cutoff": 2.5, "particles__density": 0.8442}
    keys |= {"particles__temperature": 0.722, "time__steps": 12000, "time__equilibrate": 5000}
    outcome = run(LIQUID, SINGLE + "f32", particles__lattice="sc", **keys)
    assert doubts(outcome) == []
    assert outcome["results.statistics.temperature.mean"] == pytest.approx(0.722, rel=0.01)
    assert outcome["results.self_diffusion"] == pytest.approx(0.031, rel=0.2)
    assert outcome["results.radial_distribution.peak"] == pytest.approx(3.0, rel=0.06)
    assert outcome["results.radial_distribution.peak_radius"] == pytest.approx(1.09, abs=0.025)
    assert abs(outcome["results.energy_drift"]) < 3e-4
    assert "averaged over time" in (outcome.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, []),
        ({"time__dt": 0.016}, ["time-step"]),
        ({"time__equilibrate": 10}, ["equilibrium"]),
        ({"time__equilibrate": 5000}, ["equilibrium"]),
        ({"particles__potential": "yukawa", "particles__kappa": 0.3}, ["cutoff"]),
    ],
)
def test_doubts(run, keys, expected):
    keys = {"time__steps": 900, "time__equilibrate": 500, "particles__cutoff": 2.5, **keys}
    assert doubts(run(LIQUID, SINGLE + "f32", **keys)) == expected


@pytest.mark.parametrize("policy", ["auto", "redundant"])
def test_a_far_too_long_step_is_unstable(run, policy):
    outcome = run(LIQUID, f"--policy {policy}", expect=3, time__dt=0.1)
    assert "Lower time.dt" in outcome.stderr


def test_an_ensemble_parts_its_members(run):
    outcome = run(LIQUID, "--policy ensemble --members 3", time__steps=40)
    assert 4 < outcome["noise.digits.velocity"] < 7


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"particles__cutoff": 3.5}, "over half the box"),
        ({"particles__density": 9, "particles__cutoff": 1}, "overlap"),
        ({"particles__kappa": 2}, "particles.kappa does not apply"),
        ({"particles__potential": "yukawa"}, "kappa = 2.0"),
        ({"particles__file": "none.xyz"}, "particles.count does not apply"),
    ],
)
def test_bad_cases(run, keys, words):
    assert words in run.text(LIQUID, "plan", expect=2, **keys).stderr
