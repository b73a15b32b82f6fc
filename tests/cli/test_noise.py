"""Redundant and ensemble mode: rounding, chaos, or a fault."""

import math
import statistics

import pytest
from cases import CAVITY, EXAMPLES, LIGHT, SOLVERS, TANK, UNGUARDED, WAKE
from conftest import long_runs

both_solvers = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
REDUNDANT = "--policy redundant"


@both_solvers
def test_one_tier_twice_is_identical(run, solver):
    outcome = run(WAKE, REDUNDANT + " --tiers f32,f32", **solver)
    assert (outcome["noise.verdict"], outcome["noise.error"]) == ("identical", 0)
    assert outcome["noise.same_bits_promised"] and outcome["noise.differs"] == ["device"]


@pytest.mark.parametrize(
    ("tiers", "least", "most"),
    [
        ("f32,df64", 4, 8),
        ("f32,f64", 4, 8),
        ("f64-precise,f32", 4, 8),
        ("df64,f64", 11, 15),
        ("df64,f64-precise", 11, 15),
        ("f64,f64-precise", 13, 17),
    ],
)
def test_a_steady_cavity_is_rounding(run, tiers, least, most):
    outcome = run(
        CAVITY, f"{REDUNDANT} --tiers {tiers}", time__steps=3000, output__every=30, **LIGHT
    )
    assert outcome["noise.verdict"] == "rounding" and "tier" in outcome["noise.differs"]
    assert least <= outcome["noise.digits.velocity"] <= most
    assert least <= outcome["noise.digits.pressure"] <= most
    assert outcome["noise.result_digits.kinetic_energy"] >= least
    assert len(outcome.rows("noise.csv")) == 101


def test_results_are_printed_to_their_real_digits(run):
    summary = run.text(CAVITY, REDUNDANT + " --tiers df64,f64").stdout
    line = next(line for line in summary.splitlines() if "kinetic energy" in line)
    energy = line.partition(" ± ")[0].split()[-1]
    assert 12 <= len(energy.lstrip("0.")) <= 14


@both_solvers
@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("case", [CAVITY, WAKE], ids=["cavity", "wake"])
def test_a_mirror_image_is_rounding(run, solver, axis, case):
    outcome = run(case, f"{REDUNDANT} --tiers f64,f64 --vary mirror-{axis}", **solver, **LIGHT)
    assert outcome["noise.verdict"] in ("rounding", "identical")
    assert outcome["noise.digits.velocity"] > 12 and f"mirror-{axis}" in outcome["noise.differs"]
    digits = outcome["noise.result_digits"]
    assert all(digits[key] > 9 for key in digits if key.endswith("_coefficient"))


@both_solvers
@pytest.mark.parametrize("vary", ["--tiers f32,f64", "--tiers f32,f32 --vary mirror-y"])
def test_fluid_at_rest_is_no_fault(run, solver, vary):
    outcome = run(
        TANK,
        f"{REDUNDANT} {vary}",
        fluid__force="[0,-1]",
        initial__pressure='"0.5-y"',
        **solver,
        **LIGHT,
    )
    assert outcome["noise.verdict"] in ("rounding", "identical")


@both_solvers
@pytest.mark.parametrize(("tier", "lane"), [("f32", 0), ("df64", 1), ("f64", 1)])
def test_the_lowest_bit_is_located_in_one_tier(run, solver, tier, lane):
    injection = f"--tiers {tier},{tier} {UNGUARDED} --inject step=37,lane={lane},cell=11:19,bit=0"
    outcome = run(CAVITY, f"{REDUNDANT} {injection}", expect=1, output__every=1, **solver)
    fault = outcome["noise.first_fault"]
    assert (outcome["noise.verdict"], fault["step"], fault["cell"]) == ("fault", 37, [11, 19, 0])
    assert (fault["repeats"], fault["device"]) == (False, f"cpu:{lane}")
    assert fault["region"] == {"min": [11, 19, 0], "max": [11, 19, 0]}
    assert not (outcome.folder / "checkpoint.h5").exists()


@both_solvers
@pytest.mark.parametrize(("tiers", "bit"), [("df64,f64", 8), ("f32,f64", 21), ("f32,f64", 30)])
def test_a_flip_above_rounding_is_found_between_tiers(run, solver, tiers, bit):
    injection = f"--tiers {tiers} {UNGUARDED} --inject step=57,cell=11:19,bit={bit}"
    fault = run(CAVITY, f"{REDUNDANT} {injection}", expect=1, **solver)["noise.first_fault"]
    assert (fault["interval"], fault["device"]) == ([50, 60], "cpu:0")
    assert fault["region"]["min"][0] <= 11 <= fault["region"]["max"][0]


def test_a_fault_that_repeats_is_narrowed_to_its_step(run):
    lossy = {"solver": "fvm", "fvm__transform": "dense", "fvm__matmul": "tf32"}
    outcome = run(CAVITY, REDUNDANT + " --tiers f32,f32", expect=1, **lossy)
    fault = outcome["noise.first_fault"]
    assert fault["repeats"] and fault["interval"] == [fault["step"] - 1, fault["step"]]


@long_runs
def test_kolmogorov_flow_is_chaotic_or_not_by_its_viscosity(run):
    case, small = EXAMPLES / "kolmogorov.cfg", {"domain__cells": "[48,48]", **LIGHT}
    chaotic = run(case, REDUNDANT + " --tiers f32,f64", time__end=400, **small)
    assert chaotic["noise.verdict"] == "chaotic" and 0.02 < chaotic["noise.growth_rate"] < 0.2
    assert 50 < chaotic["noise.horizon"] < 800
    assert chaotic["noise.time_averages.compared.0.result"] == "kinetic_energy"
    calm = run(case, REDUNDANT + " --tiers f32,f64", fluid__viscosity=0.2, time__end=50, **small)
    assert calm["noise.verdict"] == "rounding" and calm["noise.growth_rate"] is None


@both_solvers
def test_an_ensemble_is_seeded_and_gives_significant_digits(run, solver):
    outcome = run(WAKE, "--policy ensemble --members 10 --seed 5", **solver, **LIGHT)
    assert len(outcome["lanes"]) == 10 and outcome["noise.verdict"] == "rounding"
    assert 3 < outcome["noise.digits.velocity"] < 7 and 2 < outcome["noise.digits.pressure"] < 7

    # Sohier et al. (2021) subtract 1.84 bits at 10 samples, 95% probability and 95% confidence.
    drags = outcome["noise.result_samples"]["bodies.0.drag_coefficient"]
    bits = -math.log2(statistics.stdev(drags) / abs(statistics.mean(drags))) - 1.839
    digits = outcome["noise.result_digits"]["bodies.0.drag_coefficient"]
    assert digits == pytest.approx(bits * math.log10(2), abs=1e-3)

    hashes = [
        run(WAKE, f"--policy ensemble --members 2 --seed {seed}", **solver, **LIGHT)["state_hash"]
        for seed in (5, 6)
    ]
    assert outcome["state_hash"] == hashes[0] != hashes[1]


# f32 stalls 0.08% short of this flow's energy, alike in every lane.
CHANNEL = """
domain = { size = [0.0625, 1]; cells = [4, 64]; };
fluid = { viscosity = 1; force = [1e-3, 0]; };
boundaries = { y = "wall"; };
lbm = { tau = 0.8; };
time = { end = 1; };
"""

# Unstable at first, it settles in a pattern whose place rounding chooses.
SHEAR = """
domain = { size = ["4*pi", "2*pi"]; cells = [32, 16]; };
fluid = { viscosity = 0.3; force = ["0.3*sin(y)", "0"]; };
reference = { velocity = 1.2; };
initial = { velocity = ["sin(y)", "1e-12*sin(x/2+0.3)"]; };
time = { end = 1200; };
"""


@pytest.mark.parametrize("options", ["ensemble --members 2", "redundant --vary mirror-y"])
@long_runs
def test_lanes_in_one_tier_claim_no_digit_that_its_bias_takes(run, options):
    exact = run(CHANNEL, "--policy single --tiers f64", **LIGHT)["results.kinetic_energy"]
    tiers = "f32,f32" if "mirror" in options else "f32"
    outcome = run(CHANNEL, f"--policy {options} --tiers {tiers}", **LIGHT)
    error = abs(outcome["results.kinetic_energy"] - exact)
    assert error > 1e-5 * exact
    assert error <= outcome["uncertainty.kinetic_energy.rounding"] < 5 * error
    assert outcome["noise.result_digits.kinetic_energy"] <= math.log10(exact / error) + 1e-6
    assert outcome["noise.digits.velocity"] == outcome["noise.digits_against_f64.velocity"] < 5


def test_a_bias_that_nothing_measured_gets_no_bound(run):
    outcome = run(CAVITY, "--policy ensemble --members 2 --tiers f64", **LIGHT)
    assert outcome["uncertainty.kinetic_energy.rounding"] is None
    assert "was not measured" in outcome["verdict.caveat"]


def test_rounding_that_a_case_magnifies_is_no_fault(run):
    long = {"domain__size": "[1000,1]", "domain__cells": "[16,64]", "fluid__viscosity": 0.01}
    long |= {"output__probes": "()", "reference__velocity": 1, "reference__length": 1}
    case = CAVITY.replace("steps = 100", "end = 5").replace("every = 10;", "")
    outcome = run(case, REDUNDANT + " --tiers f32,f64", solver="fvm", **long, **LIGHT)
    assert outcome["noise.verdict"] == "rounding"


@pytest.mark.parametrize(("tiers", "verdict"), [("f64-precise", "rounding"), ("f32", "parted")])
@long_runs
def test_a_flow_that_has_settled_is_not_chaotic(run, tiers, verdict):
    outcome = run(SHEAR, f"{REDUNDANT} --tiers {tiers},f64", **LIGHT)
    assert (outcome["noise.verdict"], outcome["noise.settled"]) == (verdict, True)
    assert outcome["noise.excess_growth"] > 30 and "has settled" in outcome["verdict.evidence"]
    if verdict == "rounding":
        assert outcome["uncertainty.kinetic_energy.rounding"] < 1e-11


@long_runs
def test_chaos_is_seen_in_lanes_that_start_far_apart(run):
    small = {"domain__cells": "[48,48]", "time__end": 200, **LIGHT}
    outcome = run(EXAMPLES / "kolmogorov.cfg", REDUNDANT + " --tiers f16s,f32", **small)
    assert outcome["noise.excess_growth"] < 30 and outcome["noise.verdict"] == "chaotic"
    assert 0.01 < outcome["noise.growth_rate"] < 0.2


@long_runs
def test_a_long_run_passes_samples_over_unless_they_were_asked_for(run):
    case = {"domain__cells": [160, 160], "fluid__viscosity": 0.005, "time__steps": 2000, **LIGHT}

    def compared(every):
        outcome = run(CAVITY, "--policy redundant --tiers f32,f32", output__every=every, **case)
        return [int(row["step"]) for row in outcome.rows("noise.csv")]

    assert compared(10) == list(range(0, 2001, 80))
    assert compared(40) == list(range(0, 2001, 40))
