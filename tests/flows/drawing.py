"""Draws a small ordinary flow from a seed, and writes it as a case in any guise.

A flow is drawn along x, with a height, a speed and a density of 1. A guise is a change that should
change nothing: other axes, other units, a pressure added, gravity switched on.
"""

import itertools
import json
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[Any]
Face = tuple[int, int]  # the axis, and the end

KINDS = ("channel", "pressure", "force", "cavity", "balanced", "bend", "junction")


@dataclass
class End:
    """A boundary. In `velocity`, {0} to {2} stand for the coordinates."""

    kind: str
    velocity: tuple[str, str, str] = ("0", "0", "0")
    pressure: float = 0


@dataclass
class Body:
    """A sphere or a box, and the face of the domain that cuts it in half, if any."""

    shape: str
    centre: Vector
    half: Vector
    wall: Face | None = None
    spin: float = 0  # about z

    def holds(self, point: Vector, margin: float) -> bool:
        return bool(np.all(np.abs(point - self.centre) < self.half + margin))

    def wet_part(self) -> tuple[float, Vector, float]:
        """The volume within the domain, its centroid, and the area that lies on the wall."""
        flat, radius = len(self.centre) == 2, self.half[0]
        if self.shape == "box":
            volume, reach = np.prod(2 * self.half), 0.5
            section = volume / (2 * self.half[self.wall[0]]) if self.wall else 0
        else:
            volume = math.pi * radius**2 * (1 if flat else 4 * radius / 3)
            section, reach = (
                (2 * radius, 4 / (3 * math.pi)) if flat else (math.pi * radius**2, 3 / 8)
            )
        centroid = self.centre.copy()
        if not self.wall:
            return volume, centroid, 0
        axis, end = self.wall
        centroid[axis] += (1 - 2 * end) * reach * self.half[axis]
        return volume / 2, centroid, section


@dataclass
class Flow:
    kind: str
    size: Vector
    cells_per_unit: int
    viscosity: float
    ends: dict[Face, End] = field(default_factory=dict)  # those that are not periodic
    force: float = 0  # along x
    body: Body | None = None
    probes: list[Vector] = field(default_factory=list)

    @property
    def dimensions(self) -> int:
        return len(self.size)

    def faces(self, kind: str) -> list[Face]:
        return [face for face, end in sorted(self.ends.items()) if end.kind == kind]

    def middle(self, face: Face) -> Vector:
        point = self.size / 2
        point[face[0]] = face[1] * self.size[face[0]]
        return point


def draw_ends(flow: Flow, rng: np.random.Generator) -> None:
    ends, kind = flow.ends, flow.kind
    for axis in range(1, flow.dimensions):
        sides = [("wall", "wall"), ("wall", "slip"), ("slip", "slip"), ()][rng.integers(4)]
        if axis == 1 and (kind != "channel" or rng.random() < 0.5):
            sides = ("wall", "wall")
        ends.update({(axis, end): End(side) for end, side in enumerate(sides)})
    profiles = ["1", "4*{1}*(1-{1})", "sin(pi*{1})^2"]
    inlet = End("inlet", (profiles[rng.integers(3)], "0", "0"))
    drive = 8 * flow.viscosity
    if kind == "channel":
        ends[0, 0], ends[0, 1] = inlet, End("outlet")
    elif kind == "pressure":
        ends[0, 0], ends[0, 1] = End("outlet", pressure=drive * flow.size[0]), End("outlet")
    elif kind == "force":
        flow.force = drive
    elif kind == "cavity":
        lid = ["1", f"sin(pi*{{0}}/{flow.size[0]})^2"][rng.integers(2)]
        ends[0, 0], ends[0, 1], ends[1, 1] = End("wall"), End("wall"), End("wall", (lid, "0", "0"))
    elif kind == "balanced":
        ends[0, 0] = End("inlet", (profiles[1], "0", "0"))
        ends[0, 1] = End("inlet", (["2/3", "4/3*sin(pi*{1})^2"][rng.integers(2)], "0", "0"))
    else:
        ends[0, 0], ends[0, 1] = End("inlet", (profiles[2], "0", "0")), End("wall")
        ends.update({(1, end): End("outlet") for end in range(kind == "bend", 2)})


def draw_body(flow: Flow, rng: np.random.Generator) -> Body:
    shape = ["sphere", "box"][rng.integers(2)]
    half = rng.uniform(0.17, 0.24, flow.dimensions)
    half[:] = half[0] if shape == "sphere" else half
    centre = flow.size / 2 + rng.uniform(-0.05, 0.05, flow.dimensions)
    walls = [face for face in flow.faces("wall") if flow.ends[face].velocity[0] == "0"]
    if walls and rng.random() < 0.5:
        axis, end = walls[rng.integers(len(walls))]
        centre[axis] = end * flow.size[axis]
        return Body(shape, centre, 1.25 * half, (axis, end))
    spins = shape == "sphere" and rng.random() < 0.3
    return Body(shape, centre, half, spin=spins * rng.uniform(-2, 2))


def draw_flow(rng: np.random.Generator) -> Flow:
    flat = rng.random() < 0.85
    size = np.array([rng.choice([4 / 3, 2], p=[0.7, 0.3]), 1, 1][: 3 - flat], dtype=float)
    kind = KINDS[rng.integers(len(KINDS))]
    if not flat:
        size[0] = 1.5
    viscosity = 1 / math.exp(rng.uniform(math.log(2), math.log(30 if flat else 15)))
    flow = Flow(kind, size, 18 if flat else 12, viscosity)
    draw_ends(flow, rng)
    flow.body = draw_body(flow, rng) if rng.random() < 0.75 else None
    while len(flow.probes) < 3:
        point = size * rng.uniform(0.1, 0.9, flow.dimensions)
        if not (flow.body and flow.body.holds(point, 0.1)):
            flow.probes.append(point)
    return flow


@dataclass
class Guise:
    """The flow's axis a becomes axis `axes[a]`, reversed if `signs[a]` is -1."""

    axes: list[int]
    signs: Vector
    gravity: Vector  # in the flow's own frame and units, as is `shift`
    shift: float = 0
    length: float = 1
    speed: float = 1
    density: float = 1

    @property
    def pressure(self) -> float:
        return self.density * self.speed**2

    @property
    def turn(self) -> Vector:
        return np.eye(len(self.axes))[:, self.axes] * self.signs

    def vector(self, vector: Vector, unit: float) -> list[float]:
        return list(self.turn @ vector * unit)

    def face(self, face: Face) -> str:
        upper = face[1] == (self.signs[face[0]] > 0)
        return "xyz"[self.axes[face[0]]] + ("_max" if upper else "_min")


def draw_guise(flow: Flow, rng: np.random.Generator, disguised: bool) -> Guise:
    """Even the plain one has its axes turned, so that every face gets every kind of end."""
    count = flow.dimensions
    guise = Guise(list(rng.permutation(count)), rng.choice([-1, 1], count), np.zeros(count))
    if disguised:
        guise.length, guise.speed, guise.density = 10 ** rng.uniform(-3, 3, 3)
        guise.shift = rng.choice([-1, 1]) * 10 ** rng.uniform(0, 5)
        closed = [(axis, 0) in flow.ends for axis in range(count)]
        guise.gravity = rng.normal(size=count) * closed * rng.choice([0, 10, 1000])
    return guise


def write_end(flow: Flow, guise: Guise, face: Face) -> dict[str, Any]:
    end = flow.ends[face]
    group: dict[str, Any] = {"type": end.kind}
    if end.kind == "outlet":
        weight = guise.gravity @ flow.middle(face)
        group["pressure"] = (end.pressure + guise.shift + weight) * guise.pressure
    elif end.kind != "slip":
        own = [
            f"({'xyz'[a]}/({s * guise.length}))"
            for a, s in zip(guise.axes, guise.signs, strict=True)
        ]
        group["velocity"] = [
            f"{guise.signs[a] * guise.speed}*({end.velocity[a].format(*own)})"
            for a in np.argsort(guise.axes)
        ]
    if end.kind == "inlet":
        group["ramp"] = guise.length / guise.speed
    return group


def write_body(body: Body, guise: Guise) -> dict[str, Any]:
    centre = np.array(guise.vector(body.centre, guise.length))
    half = np.abs(guise.vector(body.half, guise.length))
    group: dict[str, Any] = {"shape": body.shape, "center": list(centre)}
    if body.shape == "box":
        return group | {"min": list(centre - half), "max": list(centre + half)}
    spin = body.spin * np.linalg.det(guise.turn) * guise.speed / guise.length
    about = spin if len(centre) == 2 else guise.vector(np.array([0, 0, 1]), spin)
    return group | {"radius": half[0], "spin": about}


def as_setting(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + "".join(f"{key} = {as_setting(item)}; " for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "(" + ", ".join(map(as_setting, value)) + ")"
    return json.dumps(value) if isinstance(value, str) else f"{value:.17g}"


def write_case(flow: Flow, guise: Guise, end: float, steady: float = 0) -> str:
    corners = itertools.product(*[(0, side) for side in flow.size])
    force = guise.gravity + flow.force * np.eye(flow.dimensions)[0]
    case = {
        "domain": {
            "origin": list(np.min([guise.vector(np.array(c), guise.length) for c in corners], 0)),
            "size": list(np.abs(guise.vector(flow.size, guise.length))),
            "cells": list(np.rint(np.abs(guise.vector(flow.size, flow.cells_per_unit)))),
        },
        "fluid": {
            "viscosity": flow.viscosity * guise.length * guise.speed,
            "density": guise.density,
            "force": guise.vector(force, guise.speed**2 / guise.length),
        },
        "reference": {"velocity": 1.5 * guise.speed},
        "initial": {"pressure": guise.shift * guise.pressure},
        "boundaries": {guise.face(face): write_end(flow, guise, face) for face in flow.ends},
        "bodies": [write_body(flow.body, guise)] if flow.body else [],
        "time": {"end": end * guise.length / guise.speed, "steady": steady},
        "output": {
            "probes": [guise.vector(probe, guise.length) for probe in flow.probes],
            **{"every": 10**6, "fields": 0, "checkpoint": 0},
        },
    }
    return "".join(f"{key} = {as_setting(value)};\n" for key, value in case.items())
