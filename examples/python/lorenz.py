"""Lorenz's system of 1963 is chaotic: f32 and f64 part at a rate near 0.906."""

import numpy as np
import orchestrate
from orchestrate import State


def slope(u: np.ndarray) -> np.ndarray:
    x, y, z = u[:1], u[1:2], u[2:]
    return np.concatenate([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])


class Lorenz(orchestrate.Model):
    dt = 0.01

    def start(self, tier: str, device: str) -> State:
        return {"u": np.ones(3, np.float32 if tier == "f32" else np.float64)}

    def advance(self, state: State, steps: int) -> State:
        u = state["u"]
        for _ in range(steps):
            k1 = slope(u)
            k2 = slope(u + self.dt / 2 * k1)
            k3 = slope(u + self.dt / 2 * k2)
            k4 = slope(u + self.dt * k3)
            u = u + self.dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        return {"u": u}

    def observe(self, state: State) -> dict[str, float]:
        return {"x": state["u"][0], "z": state["u"][2]}


if __name__ == "__main__":
    report = orchestrate.run(Lorenz(), steps=6000, policy="redundant", tiers="f32,f64")
    print(report)
    print(f"rate of growth: {report['noise']['growth_rate']:.3f}")
