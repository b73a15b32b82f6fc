"""Molecular dynamics against NIST's reference configuration and runs of LAMMPS."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import EXAMPLES, SINGLE

# kappa, cutoff, the mean temperature and the mean potential energy of LAMMPS's runs of 2048
# particles, from the logs that the hotSpring project publishes.
YUKAWA = [
    (1, 8.0, 0.0712487, 1.06889),
    (1, 8.0, 0.0137351, 1.02282),
    (2, 6.5, 0.0322491, 0.137839),
    (2, 6.5, 0.00626667, 0.117156),
    (3, 6.0, 0.00988588, 0.0256849),
    (3, 6.0, 0.00195402, 0.0191048),
]


@pytest.mark.parametrize(("kappa", "cutoff", "temperature", "energy"), YUKAWA)
def test_yukawa_energy(suite, kappa, cutoff, temperature, energy):
    keys = {"particles__kappa": kappa, "particles__cutoff": cutoff}
    run = suite.run(
        EXAMPLES / "yukawa.cfg",
        *SINGLE,
        "--tiers",
        "f32",
        particles__temperature=temperature,
        **keys,
    )
    label = f"MD Yukawa, kappa {kappa}, T {temperature:.2g}"
    suite.near(label, run.results["statistics"]["potential_energy"]["mean"], energy, 0.005)
    suite.below(label + ", energy drift", abs(run.results["energy_drift"]), 1e-5)
    assert run.report["verdict"]["resolution"] == "sound"


@pytest.mark.skipif(
    "NIST_LJ_CONFIG4" not in os.environ, reason="set NIST_LJ_CONFIG4 to a CSV of x,y,z"
)
@pytest.mark.parametrize(("tier", "limit"), [("f64", 1e-12), ("df64", 1e-11), ("f32", 1e-6)])
def test_nist_configuration(suite, tier, limit):
    positions = np.loadtxt(Path(os.environ["NIST_LJ_CONFIG4"]), delimiter=",", skiprows=1)
    np.savetxt(
        suite.scratch / "nist.xyz", positions, "X %.17g %.17g %.17g", header="30\n", comments=""
    )
    case = """solver = "md"; time = { steps = 1; };
    particles = { potential = "lennard-jones"; cutoff = 3; file = "nist.xyz"; box = [8, 8, 8]; };"""
    energy = 30 * suite.run(case, *SINGLE, "--tiers", tier).table("series")["potential_energy"][0]
    suite.below(f"MD NIST configuration 4 in {tier}", abs(energy + 16.790321304625856), limit)
