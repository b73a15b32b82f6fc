"""The grid error that a study states, over the true one."""

import known_flows as known
import pytest

# Each flow with its cells across. Some counts are odd, so that the ratios are unequal.
SMOOTH = {
    "Poiseuille": (known.POISEUILLE, 33),
    "duct": (known.DUCT, 24),
    "vortex": (known.taylor_green(0.1, 5), 50),
    "Kolmogorov": (known.kolmogorov(1), 47),
    "Stokes layer": (known.stokes_layer(0.005), 48),
    "cavity": (known.cavity(100), 48),
}

# Curved walls cut each grid in another way, so the error scatters about its trend. The run's own
# may then be small by chance, which no coarser grid can show.
CURVED = {
    "cylinders": (known.cylinders(0.2, 51.53), 48),
    "spheres": (known.spheres(0.216, 7.442), 24),
    "Schaefer-Turek": (known.SCHAEFER_TUREK, 82),
}


def covers(suite, name, flow, solver, across):
    run = flow.run(suite, solver, across, "--grid-study")
    for path, truth in flow.truths(run).items():
        error = abs(known.at(run.results, path) - truth)
        found = known.at(run.report["uncertainty"], path)
        figures = f"{found['grid'] / error:.2f} times its {error / abs(truth):.3%}"
        suite.note(f"{name}, {solver}, {path}", f"{figures}, {found['trend']}")
        if error > 1e-5 * abs(truth):  # the answers have no more digits
            yield found["grid"] / error


@pytest.mark.parametrize("solver", ["lbm", "fvm"])
@pytest.mark.parametrize("name", SMOOTH)
def test_it_covers_the_error_within_a_factor_of_four(suite, name, solver):
    flow, across = SMOOTH[name]
    found = list(covers(suite, name, flow, solver, across))
    assert 1 <= min(found) <= max(found) <= 4


@pytest.mark.parametrize("solver", ["lbm", "fvm"])
@pytest.mark.parametrize("name", CURVED)
def test_it_covers_the_error_at_curved_walls(suite, name, solver):
    flow, across = CURVED[name]
    assert min(list(covers(suite, name, flow, solver, across))) >= 1


def test_the_spread_mostly_covers_an_error_that_scatters(suite):
    """Three grids may also happen to share an error, as 80, 53 and 40 cells do in LBM."""
    found = [
        min(covers(suite, f"Couette, {across}", known.COUETTE, solver, across))
        for solver in ("lbm", "fvm")
        for across in (48, 64, 72, 80, 96)
    ]
    suite.below("Couette, grids not covered of 10", sum(factor < 1 for factor in found), 1)
    assert min(found) > 1 / 3
