"""Natural convection in a square cavity, against de Vahl Davis (1983)."""

import pytest
from harness import EXAMPLES, SINGLE

# Rayleigh number: cells, the mean Nusselt number, and the share that it may be off by.
CAVITIES = {
    1e3: (32, 1.118, 0.01),
    1e4: (48, 2.243, 0.01),
    1e5: (72, 4.519, 0.01),
    1e6: (128, 8.800, 0.02),
}


@pytest.mark.parametrize("rayleigh", CAVITIES)
@pytest.mark.parametrize("solver", ["lbm", "fvm"])
def test_heated_cavity(suite, solver, rayleigh):
    cells, nusselt, share = CAVITIES[rayleigh]
    run = suite.run(
        EXAMPLES / "heated-cavity.cfg",
        *SINGLE,
        solver=solver,
        domain__cells=[cells, cells],
        scalar__buoyancy=[0, 0.71 * rayleigh],
    )
    flux = run.results["scalar"]["flux"]
    suite.near(f"{solver.upper()} Nusselt number at Ra {rayleigh:g}", flux["x_min"], nusselt, share)
    assert flux["x_max"] == pytest.approx(-flux["x_min"], rel=1e-3)
    assert run.report["verdict"]["doubts"] == []
