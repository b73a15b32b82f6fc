"""What the installed package costs, by medians of alternating runs. See docs/performance.md."""

import ctypes
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import orchestrate
from orchestrate import State

ROW_MAJOR, AS_STORED = 101, 111


def seconds(work: Callable[[], object]) -> float:
    time.sleep(0.15)  # until the other side's threads have stopped spinning
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compare(
    label: str, ours: Callable[[], object], bare: Callable[[], object], rounds: int
) -> None:
    pairs = [(seconds(ours), seconds(bare)) for _ in range(rounds)]
    ratios = [first / second for first, second in pairs]
    print(
        f"{label}: {statistics.median(ratios):.2f} times as long ({min(ratios):.2f} to "
        f"{max(ratios):.2f}); bare, {statistics.median(bare for _, bare in pairs):.3f} s",
        flush=True,
    )


class Pendulums(orchestrate.Model):
    """So many that a step takes about a millisecond."""

    def start(self, tier: str, device: str) -> State:
        return {"angle": np.linspace(0, 3, 100_000), "speed": np.zeros(100_000)}

    def advance(self, state: State, steps: int) -> State:
        for _ in range(steps):
            state["speed"] -= 0.01 * np.sin(state["angle"])
            state["angle"] += 0.01 * state["speed"]
        return state

    def observe(self, state: State) -> State:
        return {"mean": state["angle"].mean()}


def time_a_model(steps: int, folder: str) -> None:
    model = Pendulums()
    compare(
        f"{steps} steps under single, over a bare loop",
        lambda: orchestrate.run(model, steps=steps, policy="single", out=folder, force=True),
        lambda: model.advance(model.start("f64", "cpu"), steps),
        rounds=3,
    )


def time_a_product(size: int, precision: str) -> None:
    openblas = ctypes.CDLL("libopenblas.so.0")
    wide = precision == "fp64"
    gemm = openblas.cblas_dgemm if wide else openblas.cblas_sgemm
    real = ctypes.c_double if wide else ctypes.c_float
    a = np.random.default_rng(0).random((size, size)).astype(real)
    factor = (ctypes.c_void_p(a.ctypes.data), size)

    def directly() -> None:
        c = np.empty_like(a)
        result = (ctypes.c_void_p(c.ctypes.data), size)
        gemm(ROW_MAJOR, AS_STORED, AS_STORED, *[size] * 3, real(1), *factor * 2, real(0), *result)

    def repeated(work: Callable[[], object]) -> Callable[[], object]:
        work()
        return lambda: [work() is None for _ in range(max(2**32 // size**3, 1))]

    bare, ours = repeated(directly), repeated(partial(orchestrate.matmul, a, a, precision))
    compare(f"{precision}, {size} square, over OpenBLAS", ours, bare, rounds=7)


if __name__ == "__main__":
    for size in (300, 1000, 2048):
        for precision in ("fp32", "fp64"):
            time_a_product(size, precision)
    with tempfile.TemporaryDirectory() as scratch:
        for steps in (1000, 5000):
            time_a_model(steps, scratch)
