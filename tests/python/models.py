"""Models whose answers are known."""

import numpy as np
import orchestrate

REAL = {"f32": np.float32, "f64": np.float64}


class Rod(orchestrate.Model):
    """Heat between ends at 0, which decays by a known factor in each step."""

    rate = 0.3

    def __init__(self, cells=63):
        self.cells, self.dt = cells, self.rate / (cells + 1) ** 2

    def start(self, tier, device):
        x = np.arange(1, self.cells + 1) / (self.cells + 1)
        return {"T": np.sin(np.pi * x).astype(REAL[tier])}

    def step(self, heat):
        padded = np.pad(heat, 1)
        return heat + self.rate * (padded[2:] + padded[:-2] - 2 * heat)

    def advance(self, state, steps):
        for _ in range(steps):
            state["T"] = self.step(state["T"])
        return state

    def observe(self, state):
        return {"heat": state["T"].sum(dtype=np.float64) / (self.cells + 1)}

    def exact(self, steps):
        angle = np.pi / (2 * (self.cells + 1))
        return (1 - 4 * self.rate * np.sin(angle) ** 2) ** steps / np.tan(angle) / (self.cells + 1)


class Sheet(orchestrate.Model):
    """Heat on a torus, which keeps its sum. It starts rough, and has no symmetry."""

    def __init__(self, flip=None):
        self.first = np.random.default_rng(1).uniform(1, 2, (12, 20))
        self.first = self.first if flip is None else np.flip(self.first, flip)

    def start(self, tier, device):
        return {"u": self.first.astype(REAL[tier])}

    def step(self, u):
        return u + 0.01 * (sum(np.roll(u, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * u)

    def advance(self, state, steps):
        for _ in range(steps):
            state["u"] = self.step(state["u"])
        return state

    def observe(self, state):
        return {"spread": state["u"].std(dtype=np.float64)}


def bare_loop(model, steps, tier="f64"):
    return model.advance(model.start(tier, "cpu"), steps)


def error_and_bound(report, name, exact):
    return abs(report["results"][name] - exact), report["uncertainty"][name]["rounding"]
