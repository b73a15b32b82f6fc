"""Ratios of LBM speeds, each the median of alternating runs. See docs/performance.md."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

EDGE = 192
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
WALLS = 'boundaries = { x = "wall"; y_min = "wall"; z = "wall"; y_max = { type = "wall"; %s }; };'

MPIRUN = shlex.split("mpirun --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo")

SINGLE, STORAGES = ("--policy", "single"), ("sparse", "dense")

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

    def command(self, case: str, *words: str) -> list[str]:
        (self.scratch / "case.cfg").write_text(case)
        options = ["--devices", "cpu", "--tiers", self.tier] if words else []
        return [self.program, *words, *options, f"--threads={self.threads}", "--json", "--quiet"]

    def report(self, case: str, *words: str, launcher: Sequence[str] = ()) -> Any:
        command = [*launcher, *self.command(case, *words), "case.cfg"]
        return json.loads(subprocess.check_output(command, cwd=self.scratch))

    def whole_run(self, case: str, edge: int, *words: str) -> tuple[float, float]:
        """The MLUPS by the wall clock, and the most bytes that a cell took."""
        command = [*self.command(case, *words), "--out", "out", "--force", "case.cfg"]
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=self.scratch, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status != 0:
            raise subprocess.CalledProcessError(status, command)
        steps = json.loads((self.scratch / "out/report.json").read_text())["steps"]
        return 1e-6 * edge**3 * steps / seconds, 1024 * usage.ru_maxrss / edge**3

    def compare(self, label: str, first: Rate, second: Rate) -> None:
        self.tell(label, [(first(), second()) for _ in range(self.rounds)])

    def tell(self, label: str, pairs: list[tuple[float, float]], unit: str = "MLUPS") -> None:
        ratios = [a / b for a, b in pairs]
        sides = " and ".join(f"{statistics.median(side):.0f}" for side in zip(*pairs, strict=True))
        print(
            f"{self.tier}, {self.threads} thread(s), {label}: {statistics.median(ratios):.2f} "
            f"({min(ratios):.2f} to {max(ratios):.2f}); {sides} {unit}",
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


def rock(bench: Bench, edge: int) -> tuple[str, float]:
    """Overlapping round grains, 12 to 22 cells across, and the share that they leave fluid."""
    random, solid = np.random.default_rng(1), np.zeros((edge,) * 3, dtype=bool)
    while solid.mean() < 0.8:
        for radius in random.integers(6, 12, size=edge**3 // 50_000):
            reach = np.arange(-radius, radius + 1)
            z, y, x = ((reach + centre) % edge for centre in random.integers(edge, size=3))
            grain = sum(axis**2 for axis in np.ix_(reach, reach, reach)) <= radius**2
            solid[np.ix_(z, y, x)] |= grain
    solid.astype(np.uint8).tofile(bench.scratch / f"{edge}.raw")
    return f'bodies = ({{ shape = "voxels"; file = "{edge}.raw"; }});', 1 - float(solid.mean())


def porous(bench: Bench) -> None:
    """Rates count the fluid cells only."""
    body, fluid = rock(bench, EDGE)
    cells = [EDGE] * 3
    sparse, dense = (bench.case(cells, False, body, f"storage = {each};") for each in STORAGES)
    label = f"{fluid:.0%} fluid, sparse"
    bench.compare(f"{label} over an empty box", lambda: fluid * sparse(), bench.case(cells, False))
    bench.compare(f"{label} over dense", lambda: fluid * sparse(), lambda: fluid * dense())


def bandwidth(bench: Bench) -> None:
    """Over the rate at which single steps would take all of the in-place bandwidth."""
    for collision, cavity in (("bgk", False), ("bgk", True), ("cumulant", True)):
        text = case_text([EDGE] * 3, cavity, lbm=f"collision = {collision};")
        rates = [bench.report(text, "bench", "solver")["rates"][0] for _ in range(bench.rounds)]
        pairs = [(rate["mlups"], rate["mlups"] / rate["bandwidth_share"]) for rate in rates]
        bench.tell(f"{collision} {'cavity' if cavity else 'periodic'} over the bandwidth", pairs)


def default_run(bench: Bench) -> None:
    """With its set-up, checks and files, in the tier that `auto` takes."""
    if bench.tier != "f32":
        return
    text = case_text([120] * 3, True).replace("steps = 80", "steps = 1000")
    text = text.replace("every = 80; fields = 0; checkpoint = 0;", "")
    bare = bench.case([120] * 3, True)
    bench.compare("bare steps over a default run", bare, lambda: bench.whole_run(text, 120)[0])


def guard(bench: Bench) -> None:
    def stepping(guarded: str) -> Rate:
        text = case_text([EDGE] * 3, True, f"validate = {{ guard = {guarded}; }};")
        return lambda: EDGE**3 * 80e-6 / bench.report(text, *SINGLE)["timing"]["stepping"]

    bench.compare("guarded over bare", stepping("true"), stepping("false"))


def sizes(bench: Bench) -> None:
    """Whole runs, at ten times the cells."""
    edges = (300, 140)
    for storage in STORAGES:
        cases = [
            case_text([edge] * 3, False, rock(bench, edge)[0], f"storage = {storage};")
            for edge in edges
        ]
        runs = [
            [bench.whole_run(case, edge, *SINGLE) for case, edge in zip(cases, edges, strict=True)]
            for _ in range(bench.rounds)
        ]
        label = f"{storage} rock, 300^3 over 140^3"
        bench.tell(label, [(large[0], small[0]) for large, small in runs])
        bench.tell(label, [(large[1], small[1]) for large, small in runs], "bytes a cell")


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
    "porous": porous,
    "bandwidth": bandwidth,
    "default": default_run,
    "guard": guard,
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
