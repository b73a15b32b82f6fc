"""Ratios of LBM speeds, each the median of alternating runs. See docs/performance.md."""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

EDGE = 192
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
WALLS = 'boundaries = { x = "wall"; y_min = "wall"; z = "wall"; y_max = { type = "wall"; %s }; };'

Rate = Callable[[], float]


@dataclass
class Bench:
    program: str
    tier: str
    threads: int
    rounds: int
    scratch: Path

    def case(self, cells: list[int], cavity: bool, more: str = "", lbm: str = "") -> Rate:
        """In lattice units. Each call of the result runs `bench solver`."""
        lid = f"velocity = {[0.1, 0.0, 0.0][: len(cells)]};"
        walls = WALLS % lid if len(cells) == 3 else (WALLS % lid).replace('z = "wall"; ', "")
        text = f"""
        solver = "lbm"; domain = {{ size = {cells}; cells = {cells}; }};
        fluid = {{ viscosity = 0.04; density = 1.0; }}; time = {{ steps = 1; dt = 1.0; }};
        lbm = {{ {lbm} }}; {walls if cavity else ""} {more}
        """

        def rate() -> float:
            (self.scratch / "case.cfg").write_text(text)
            options = ["--devices", "cpu", "--tiers", self.tier, "--threads", str(self.threads)]
            command = [self.program, "bench", "solver", "--json", *options, "case.cfg"]
            output = subprocess.check_output(command, cwd=self.scratch)
            return float(json.loads(output)["rates"][0]["mlups"])

        return rate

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


def porous(bench: Bench) -> None:
    """Overlapping grains, each a quarter of the box across, that leave a fifth of it fluid."""
    random, solid = np.random.default_rng(1), np.zeros((EDGE,) * 3, dtype=bool)
    reach = np.arange(-EDGE // 8, EDGE // 8 + 1)
    grain = sum(axis**2 for axis in np.ix_(reach, reach, reach)) <= (EDGE // 8) ** 2
    while solid.mean() < 0.8:
        z, y, x = ((reach + centre) % EDGE for centre in random.integers(EDGE, size=3))
        solid[np.ix_(z, y, x)] |= grain
    solid.astype(np.uint8).tofile(bench.scratch / "rock.raw")
    body = 'bodies = ({ name = "rock"; shape = "voxels"; file = "rock.raw"; solid = 1; });'
    cells = [EDGE] * 3
    bench.compare("porous over fluid", bench.case(cells, False, body), bench.case(cells, False))


def sizes(bench: Bench) -> None:
    bench.compare("288^3 over 128^3", bench.case([288] * 3, True), bench.case([128] * 3, True))


def small(bench: Bench) -> None:
    bench.compare("64^2 over 256^2", bench.case([64] * 2, True), bench.case([256] * 2, True))


COMPARISONS: dict[str, Callable[[Bench], None]] = {
    "periodic": lambda bench: against_lbmpy(bench, cavity=False),
    "cavity": lambda bench: against_lbmpy(bench, cavity=True),
    "collisions": collisions,
    "mesh": mesh,
    "porous": porous,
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
