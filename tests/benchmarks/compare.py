"""Ratios of LBM speeds, each the median of alternating runs. See docs/performance.md."""

import argparse
import json
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

EDGE = 192
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
WALLS = 'boundaries = { x = "wall"; y_min = "wall"; z = "wall"; y_max = { type = "wall"; %s }; };'

MPIRUN = shlex.split("mpirun --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo")

Rate = Callable[[], float]


def case_text(cells: list[int], cavity: bool, more: str = "", lbm: str = "") -> str:
    """In lattice units."""
    lid = f"velocity = {[0.1, 0.0, 0.0][: len(cells)]};"
    walls = WALLS % lid if len(cells) == 3 else (WALLS % lid).replace('z = "wall"; ', "")
    return f"""
    solver = "lbm"; domain = {{ size = {cells}; cells = {cells}; }};
    fluid = {{ viscosity = 0.04; density = 1.0; }}; time = {{ steps = 80; dt = 1.0; }};
    output = {{ every = 80; fields = 0; checkpoint = 0; }};
    lbm = {{ {lbm} }}; {walls if cavity else ""} {more}
    """


@dataclass
class Bench:
    program: str
    tier: str
    threads: int
    rounds: int
    scratch: Path

    def case(self, cells: list[int], cavity: bool, more: str = "", lbm: str = "") -> Rate:
        """Each call of the result runs `bench solver`."""
        text = case_text(cells, cavity, more, lbm)
        return lambda: float(self.report(text, "bench", "solver")["rates"][0]["mlups"])

    def report(self, case: str, *words: str, launcher: Sequence[str] = ()) -> Any:
        (self.scratch / "case.cfg").write_text(case)
        options = ["--devices", "cpu", "--tiers", self.tier, "--threads", str(self.threads)]
        command = [*launcher, self.program, *words, "--json", "--quiet", *options, "case.cfg"]
        return json.loads(subprocess.check_output(command, cwd=self.scratch))

    def compare(self, label: str, first: Rate, second: Rate) -> None:
        pairs = [(first(), second()) for _ in range(self.rounds)]
        ratios = [a / b for a, b in pairs]
        rates = " and ".join(f"{statistics.median(side):.0f}" for side in zip(*pairs, strict=True))
        print(
            f"{self.tier}, {self.threads} thread(s), {label}: {statistics.median(ratios):.2f} "
            f"({min(ratios):.2f} to {max(ratios):.2f}); {rates} MLUPS",
            flush=True,
        )


def against_lbmpy(bench: Bench, cavity: bool) -> None:
    from lbmpy_rate import Lbmpy  # slow to load, and needed only here

    bench.compare(
        f"{'cavity' if cavity else 'periodic'} over lbmpy",
        bench.case([EDGE] * 3, cavity, lbm='collision = "bgk";'),
        Lbmpy(EDGE, cavity, bench.tier, bench.threads).mlups,
    )


def collisions(bench: Bench) -> None:
    trt, bgk = (bench.case([EDGE] * 3, True, lbm=f'collision = "{c}";') for c in ("trt", "bgk"))
    bench.compare("TRT over BGK", trt, bgk)


def mesh(bench: Bench) -> None:
    body = f"""bodies = ({{ name = "ball"; shape = "stl"; file = "{EXAMPLES}/data/sphere.stl";
                           scale = {EDGE / 30}; translate = {[EDGE / 2] * 3}; }});"""
    cells = [EDGE] * 3
    bench.compare("STL body over empty", bench.case(cells, True, body), bench.case(cells, True))


def porous(bench: Bench, diameter: int) -> None:
    """Overlapping round grains that leave a fifth of the box fluid, or a little less."""
    random, solid = np.random.default_rng(1), np.zeros((EDGE,) * 3, dtype=bool)
    reach = np.arange(-diameter // 2, diameter // 2 + 1)
    grain = sum(axis**2 for axis in np.ix_(reach, reach, reach)) <= (diameter // 2) ** 2
    while solid.mean() < 0.8:
        z, y, x = ((reach + centre) % EDGE for centre in random.integers(EDGE, size=3))
        solid[np.ix_(z, y, x)] |= grain
    solid.astype(np.uint8).tofile(bench.scratch / "rock.raw")
    body = 'bodies = ({ name = "rock"; shape = "voxels"; file = "rock.raw"; solid = 1; });'
    cells = [EDGE] * 3
    label = f"grains of {diameter} cells, {1 - solid.mean():.0%} fluid, over all fluid"
    bench.compare(label, bench.case(cells, False, body), bench.case(cells, False))


def sizes(bench: Bench) -> None:
    bench.compare("288^3 over 128^3", bench.case([288] * 3, True), bench.case([128] * 3, True))


def small(bench: Bench) -> None:
    """256^2 cells still fit the cache, and on one thread have next to no overhead."""
    larger = replace(bench, threads=1).case([256] * 2, True)
    bench.compare("64^2 over 256^2 on one thread", bench.case([64] * 2, True), larger)


def ranks(bench: Bench) -> None:
    """Whole runs: a rank for each thread, against one process."""
    if bench.threads == 1:
        return
    case, share = case_text([EDGE] * 3, True), ("--policy", "share")
    launcher = [*MPIRUN, "-n", str(bench.threads)]
    each = replace(bench, threads=1)
    bench.compare(
        "ranks over threads",
        lambda: float(each.report(case, *share, launcher=launcher)["share"]["mlups"]),
        lambda: float(bench.report(case, *share)["share"]["mlups"]),
    )


COMPARISONS: dict[str, Callable[[Bench], None]] = {
    "periodic": lambda bench: against_lbmpy(bench, cavity=False),
    "cavity": lambda bench: against_lbmpy(bench, cavity=True),
    "collisions": collisions,
    "mesh": mesh,
    "porous": lambda bench: porous(bench, EDGE // 4),
    "boulders": lambda bench: porous(bench, EDGE // 2),
    "ranks": ranks,
    "sizes": sizes,
    "small": small,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=list(COMPARISONS))
    parser.add_argument("--tiers", nargs="+", choices=["f32", "f64"], default=["f32", "f64"])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    program = str(options.program.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            for tier in options.tiers:
                for threads in options.threads:
                    COMPARISONS[name](Bench(program, tier, threads, options.rounds, Path(scratch)))


if __name__ == "__main__":
    main()
