"""What a user's simulation is made of."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

State = dict[str, Any]
_NONE: Mapping[str, Any] = MappingProxyType({})


@dataclass(frozen=True)
class Result:
    """For `observe` to return in place of a bare number or array."""

    value: Any
    scale: float = 0.0
    """The size from which its digits count where it is smaller, as when it is zero by symmetry."""
    main: bool = True
    """Whether it is in the summary, and must keep `validate.digits`."""
    odd: str = ""
    """The axes, such as "x", along which a mirror changes its sign."""


class Model:
    """A simulation to run and check. Write `start`, `advance` and `observe`; the rest is optional.

    The state is a dict of arrays from NumPy, JAX, PyTorch or CuPy, and must hold all that the next
    step depends on. Each lane has its own, and also its own of the attributes that `start` sets.
    The methods are called one at a time, though not on the caller's thread.
    """

    tiers: Sequence[str] = ("f32", "f64")
    """The precisions that it can compute in."""
    dt: float = 1.0
    """The time that a step stands for."""
    scales: Mapping[str, float] = _NONE
    """For an array that can be all but zero: the size on which its errors are judged."""
    relaxation_time: float = math.inf
    """In which a small error decays by a factor e."""
    uses_cards: bool = False
    """Whether `start` can put the state on the card that it is given."""
    workload: str | None = None
    """One of the policy's workloads, whose route then chooses the tier."""
    settings: Mapping[str, Any] = _NONE
    """Its parameters, as JSON's values. A checkpoint continues only a model with the same."""
    vectors: Sequence[str] = ()
    """The arrays whose components are along x, y and z, for `reflect`."""

    def start(self, tier: str, device: str) -> State:
        """The state at step 0. `tier` is "f32" or "f64", and `device` is "cpu" or "cuda:N"."""
        raise NotImplementedError

    def advance(self, state: State, steps: int) -> State:
        """The state after so many more steps. It may change its arrays in place. With a further
        parameter `first_step`, it is also told how many steps have been taken."""
        raise NotImplementedError

    def observe(self, state: State) -> Mapping[str, Any]:
        """The results: numbers, small arrays, or dicts of them; the same ones each time."""
        raise NotImplementedError

    def perturb(self, state: State, random: np.random.Generator) -> State:
        """For an ensemble, after every step. By default each value's last bit or so changes."""
        raise NotImplementedError

    def invariants(self, state: State) -> Mapping[str, Any]:
        """Numbers that the steps conserve but for rounding. If one jumps, they are replayed."""
        raise NotImplementedError

    def fields(self, state: State) -> Mapping[str, Any]:
        """Arrays whose digits are reported in place of the state's. The first is pictured."""
        raise NotImplementedError

    def doubts(self, state: State) -> Mapping[str, str]:
        """Signs in the final state that the resolution is too coarse: a message for each kind."""
        raise NotImplementedError

    def coarsen(self, ratio: float, duration: float) -> "tuple[Model, float]":
        """For `grid_study`: the same case with about `ratio` times the spacing, and the ratio that
        it has. Its `dt` must divide the run's `duration`."""
        raise NotImplementedError

    def reflect(self, axis: int) -> "Model":
        """For `vary`: the model of the mirror image. Axis 0 is x, along which arrays run last."""
        raise NotImplementedError

    def facts(self) -> Mapping[str, Any]:
        """Figures for the top of the plan and the report."""
        raise NotImplementedError


def defines(model: Model, name: str) -> bool:
    method = getattr(model, name)
    return callable(method) and getattr(method, "__func__", None) is not getattr(Model, name)
