"""The stated rounding errors against f64, on cases that are hard on them."""

import math

import pytest
from hard_cases import CASES
from harness import SINGLE

# A short run is shadowed whole, so a long run's shadow has to be asked for.
WAYS = {
    "auto": (("--policy", "auto"), {}),
    "fast": (("--policy", "fast"), {}),
    "auto, last eighth": (("--policy", "auto"), {"validate__shadow": 0.125}),
    "fast, last eighth": (("--policy", "fast"), {"validate__shadow": 0.125}),
}
LIGHT = {"output__fields": 0, "output__checkpoint": 0}


def errors_over_bounds(values, bounds, truths, path=""):
    """For each number that rounding has moved: its error as a share of its bound."""
    if isinstance(values, dict | list):
        for key in values if isinstance(values, dict) else range(len(values)):
            yield from errors_over_bounds(values[key], bounds[key], truths[key], f"{path}.{key}")
    elif isinstance(values, float) and truths is not None and values != truths:
        bound = bounds["rounding"]
        yield (abs(values - truths) / bound if bound else math.inf), path


def check_bounds(suite, names):
    shares: dict[str, list[tuple[float, str]]] = {way: [] for way in WAYS}
    tiers: dict[str, list[str]] = {way: [] for way in WAYS}
    for name in names:
        truth = suite.run(CASES[name], *SINGLE, **LIGHT).results
        for way, (options, overrides) in WAYS.items():
            report = suite.run(CASES[name], *options, **overrides, **LIGHT).report
            tiers[way].append(report["lanes"][0]["tier"])
            found = errors_over_bounds(report["results"], report["uncertainty"], truth, name)
            shares[way] += found
    for way, found in shares.items():
        ends = ", ".join(f"{tiers[way].count(tier)} in {tier}" for tier in sorted(set(tiers[way])))
        suite.note(way, f"{len(found)} results of {len(names)} cases, of which {ends}")
        suite.below(f"{way}: beyond the bound", sum(s > 1 for s, _ in found) / len(found), 0.05)
        suite.below(f"{way}: error over bound, at most, in {max(found)[1]}", max(found)[0], 3)


def test_short_bounds(suite):
    check_bounds(suite, ["channel-lbm", "dying-vortex-lbm", "weak-cross-push-fvm", "rod-lbm"])


@pytest.mark.parametrize("solver", ["lbm", "fvm"])
def test_bounds(suite, solver):
    check_bounds(suite, [name for name in CASES if name.endswith("fvm") == (solver == "fvm")])
