"""Molecular dynamics beside LAMMPS's `lmp` on the same cores. See docs/performance.md."""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

CASE = Path(__file__).resolve().parents[2] / "examples/yukawa.cfg"
MPIRUN = shlex.split("mpirun --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo")

# The same system. Its temperature halves as the lattice takes up energy, in both programs.
SCRIPT = """
units lj
lattice fcc 0.238732414637843
region box block 0 {cells} 0 {cells} 0 {cells}
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style yukawa 2.0 6.5
pair_coeff 1 1 1.0
velocity all create 0.00632911 1
neighbor 0.3 bin
neigh_modify every 1 delay 0 check yes
timestep 0.01
fix 1 all nve
thermo_style custom step etotal
thermo_modify format float %.15g
thermo {every}
run {steps}
"""


def run_lammps(folder: Path, cores: int, cells: int, steps: int, every: int) -> str:
    (folder / "in").write_text(SCRIPT.format(cells=cells, steps=steps, every=every))
    command = [*MPIRUN, "-n", str(cores), "lmp", "-in", "in", "-log", "none", "-suffix", "opt"]
    return subprocess.check_output(command, cwd=folder, text=True)


def run_ours(
    folder: Path, options: argparse.Namespace, tier: str, count: int, steps: int, every: int
) -> Any:
    keys = {
        "particles.count": count,
        "time.steps": steps,
        "time.equilibrate": 0,
        "output.every": every,
    }
    command = [options.program, "--json", "--quiet", "--policy=single", "--devices=cpu", "--force"]
    command += [f"--tiers={tier}", f"--threads={options.cores}", f"--out={folder}/out", str(CASE)]
    return json.loads(
        subprocess.check_output(command + [f"--set={key}={value}" for key, value in keys.items()])
    )


def compare_rates(folder: Path, options: argparse.Namespace, cells: int, steps: int) -> None:
    count = 4 * cells**3
    ratios: dict[str, list[float]] = {"f64": [], "f32": []}
    for _ in range(options.rounds):
        log = run_lammps(folder, options.cores, cells, steps, steps)
        theirs = float(re.findall(r"([\d.]+) timesteps/s", log)[0])
        for tier, found in ratios.items():
            mlups = run_ours(folder, options, tier, count, steps, steps)["lanes"][0]["mlups"]
            found.append(1e6 * mlups / count / theirs)
    for tier, found in ratios.items():
        print(
            f"{count} particles, {tier}: {statistics.median(found):.2f} times LAMMPS's rate "
            f"({min(found):.2f} to {max(found):.2f})"
        )


def compare_drifts(folder: Path, options: argparse.Namespace) -> None:
    """The range of the total energy over the second half, relative to its size."""
    log = run_lammps(folder, options.cores, 8, 4000, 40)
    energies = {"LAMMPS": np.array(re.findall(r"^ *\d+ +(0\.\d+) *$", log, re.MULTILINE), float)}
    for tier in ("f64", "f32"):
        run_ours(folder, options, tier, 2048, 4000, 40)
        energies[tier] = np.genfromtxt(folder / "out/series.csv", delimiter=",", names=True)[
            "total_energy"
        ]
    for name, energy in energies.items():
        print(f"energy drift, {name}: {np.ptp(energy[50:]) / energy[0]:.2g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/orchestrate")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare_rates(folder, options, 8, 800)
        compare_rates(folder, options, 20, 80)
        compare_drifts(folder, options)
        for count in (32_000, 256_000, 1_000_188):
            mlups = run_ours(folder, options, "f32", count, 30, 30)["lanes"][0]["mlups"]
            print(f"{count} particles, f32: {1 / mlups:.2f} us for a particle's step")


if __name__ == "__main__":
    main()
