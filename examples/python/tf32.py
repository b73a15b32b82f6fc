"""A JAX model whose matrix products lose digits under TF32, which is JAX's default on most cards.

It runs on the CPU, so TF32 is emulated: the factors are cut to 10 bits of fraction.
"""

import jax
import jax.numpy as jnp
import numpy as np
import orchestrate
from orchestrate import State

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")


def emulated_tf32(values: jax.Array) -> jax.Array:
    bits = jax.lax.bitcast_convert_type(values, jnp.int32)
    return jax.lax.bitcast_convert_type(bits & -(1 << 13), jnp.float32)


class Relaxation(orchestrate.Model):
    """u' = f - A u, for a dense and well-conditioned A."""

    dt = 0.1

    def __init__(self, tf32: bool, size: int = 128) -> None:
        noise = np.random.default_rng(1).standard_normal((size, size))
        self.tf32, self.matrix = tf32, np.eye(size) + noise @ noise.T / size

    def start(self, tier: str, device: str) -> State:
        real = jnp.float32 if tier == "f32" else jnp.float64
        cut = emulated_tf32 if self.tf32 and tier == "f32" else jnp.asarray
        matrix = cut(jnp.asarray(self.matrix, real))
        self.step = jax.jit(lambda u: u + self.dt * (1 - matrix @ cut(u)))
        return {"u": jnp.zeros(len(matrix), real)}

    def advance(self, state: State, steps: int) -> State:
        for _ in range(steps):
            state["u"] = self.step(state["u"])
        return state

    def observe(self, state: State) -> State:
        return {"mean": state["u"].mean()}


for tf32, label in (False, "FP32"), (True, "TF32, emulated on a CPU"):
    report = orchestrate.run(Relaxation(tf32), steps=400, policy="redundant", tiers="f32,f64")
    noise = report["noise"]
    print(f"{label}: u has {noise['digits']['u']:.1f} digits; the verdict is {noise['verdict']}")
