"""Small flows whose answers are known, on a grid of any size."""

import math
from dataclasses import dataclass
from typing import Any

from benchmarks import COUETTE_TORQUE, STEADY_DRAG, STEADY_LIFT, schaefer_turek
from harness import SINGLE, Run, Suite


@dataclass
class Flow:
    text: str
    shape: tuple[float, ...]  # the cells along each axis for each cell across; 0 for just four
    answers: dict[str, float]  # by their paths in `results`
    end: float = 0  # of a flow that is not steady: the time at which they hold,
    growth: float = 0  # and their relative rate of change then

    def run(self, suite: Suite, solver: str, across: int, *options: str) -> Run:
        cells = [round(share * across) or 4 for share in self.shape]
        text = self.text.replace("THIN", repr(4 / across))
        options = (*SINGLE, "--threads", "1", *options)
        settings = {"solver": solver, "domain__cells": cells, "output__fields": 0}
        return suite.run(text, *options, status=None, **settings)

    def truths(self, run: Run) -> dict[str, float]:
        """A run may end a part of a step late."""
        late = run.report["time"] - self.end
        return {path: value * math.exp(self.growth * late) for path, value in self.answers.items()}

    def error(self, run: Run) -> float:
        """The worst, as a share."""
        truths = self.truths(run)
        return max(abs(at(run.results, path) / truth - 1) for path, truth in truths.items())


def at(tree: Any, path: str) -> Any:
    for key in path.split("."):
        tree = tree[int(key)] if isinstance(tree, list) else tree[key]
    return tree


def taylor_green(viscosity: float, end: float) -> Flow:
    text = f"""
    domain = {{ size = ["2*pi", "2*pi"]; }};
    fluid = {{ viscosity = {viscosity}; }};
    initial = {{ velocity = ["sin(x) * cos(y)", "-cos(x) * sin(y)"];
                 pressure = "(cos(2*x) + cos(2*y)) / 4"; }};
    reference = {{ velocity = 1; }};
    time = {{ end = {end}; }};
    """
    return Flow(
        text, (1, 1), {"kinetic_energy": math.exp(-4 * viscosity * end) / 4}, end, -4 * viscosity
    )


def kolmogorov(waves: int) -> Flow:
    text = f"""
    domain = {{ size = [THIN, 1]; }};
    fluid = {{ viscosity = 0.02; force = ["0.02 * ({waves}*2*pi)^2 * sin({waves}*2*pi*y)", 0]; }};
    reference = {{ velocity = 1; }};
    time = {{ end = {20 / waves**2}; }};
    """
    return Flow(text, (0, 1), {"kinetic_energy": 0.25})


def stokes_layer(viscosity: float) -> Flow:
    """A wall that starts to slide: the first problem of Stokes."""
    text = f"""
    domain = {{ size = [THIN, 1]; }};
    fluid = {{ viscosity = {viscosity}; }};
    boundaries = {{ y_min = {{ type = "wall"; velocity = [1, 0]; }}; y_max = "wall"; }};
    time = {{ end = 2; }};
    """
    depth = math.sqrt(2 * viscosity / math.pi)
    return Flow(
        text,
        (0, 1),
        {"mean_velocity.0": 2 * depth, "kinetic_energy": (1 - 0.5**0.5) * 2 * depth},
        2,
        0.25,
    )


def periodic_array(dimensions: int, shape: str, radius: float, permeability: float) -> Flow:
    """A body in creeping flow, driven by a force on the fluid alone."""
    text = f"""
    domain = {{ size = {[1] * dimensions}; }};
    fluid = {{ viscosity = 1; density = 1; force = {[1] + [0] * (dimensions - 1)}; }};
    bodies = ({{ shape = "{shape}"; center = {[0.5] * dimensions}; radius = {radius}; }});
    lbm = {{ tau = 1; }};
    time = {{ end = {100 * permeability}; steady = 1e-5; }};
    """
    return Flow(text, (1,) * dimensions, {"permeability": permeability})


def spheres(solid_share: float, drag: float) -> Flow:
    """A. Zick and G. Homsy (1982) give the drag over that of Stokes."""
    radius = (0.75 * solid_share / math.pi) ** (1 / 3)
    return periodic_array(3, "sphere", radius, 1 / (6 * math.pi * radius * drag))


def cylinders(solid_share: float, drag: float) -> Flow:
    """A. Sangani and A. Acrivos (1982) give the drag over viscosity and mean velocity."""
    return periodic_array(2, "cylinder", math.sqrt(solid_share / math.pi), 1 / drag)


POISEUILLE = Flow(
    """
    domain = { size = [THIN, 1]; };
    fluid = { viscosity = 0.05; force = [0.4, 0]; };
    boundaries = { y = "wall"; };
    reference = { velocity = 1; };
    time = { end = 30; };
    """,
    (0, 1),
    {"mean_velocity.0": 2 / 3, "kinetic_energy": 4 / 15},
)

DUCT = Flow(
    """
    domain = { size = [THIN, 1, 1]; };
    fluid = { viscosity = 0.05; force = [0.5, 0, 0]; };
    boundaries = { y = "wall"; z = "wall"; };
    reference = { velocity = 1; };
    time = { end = 12; };
    """,
    (0, 1, 1),
    {"permeability": 0.03514425},
)

COUETTE = Flow(
    """
    domain = { size = [0.128, 0.128]; origin = [-0.064, -0.064]; };
    fluid = { viscosity = 1e-3; density = 1260.0; };
    bodies = ({ shape = "cylinder"; center = [0, 0]; radius = 0.0163; spin = 30.67485; },
              { shape = "cylinder"; center = [0, 0]; radius = 0.0553; invert = true; });
    lbm = { velocity = 0.05; };
    time = { end = 2; };
    """,
    (1, 1),
    {"bodies.0.torque.2": COUETTE_TORQUE},
)


def cavity(reynolds: int) -> Flow:
    """The extremes on its centre lines, by O. Botella and R. Peyret (1998)."""
    end, y, ux, x, uy = {
        100: (25, 0.4581, -0.2140424, 0.8104, -0.2538030),
        1000: (90, 0.1717, -0.3885698, 0.9092, -0.5270771),
    }[reynolds]
    text = f"""
    domain = {{ size = [1, 1]; }};
    fluid = {{ viscosity = {1 / reynolds}; }};
    boundaries = {{ x = "wall"; y_min = "wall"; y_max = {{ type = "wall"; velocity = [1, 0]; }}; }};
    time = {{ end = {end}; }};
    output = {{ probes = ([0.5, {y}], [{x}, 0.5]); }};
    """
    return Flow(text, (1, 1), {"probes.0.velocity.0": ux, "probes.1.velocity.1": uy})


SCHAEFER_TUREK = Flow(
    schaefer_turek(0.2, 25) + "lbm = { velocity = 0.05; }; fvm = { cfl = 0.3; };",
    (220 / 41, 1),
    {"bodies.0.drag_coefficient": STEADY_DRAG, "bodies.0.lift_coefficient": STEADY_LIFT},
)


def pipe(radius: float) -> Flow:
    text = f"""
    domain = {{ size = [THIN, 1, 1]; }};
    fluid = {{ viscosity = 1; density = 1; force = [1, 0, 0]; }};
    bodies = ({{ shape = "cylinder"; axis = "x"; center = [0, 0.5, 0.5]; radius = {radius};
                 invert = true; }});
    lbm = {{ tau = 0.8; }};
    time = {{ end = {2 * radius**2}; }};
    """
    return Flow(text, (0, 1, 1), {"permeability": math.pi * radius**4 / 8})


def slit(width: float) -> Flow:
    text = f"""
    domain = {{ size = [THIN, 1]; }};
    fluid = {{ viscosity = 1; density = 1; force = [1, 0]; }};
    bodies = ({{ shape = "box"; min = [-1, 0.31]; max = [9, {0.31 + width}]; invert = true; }});
    lbm = {{ tau = 0.8; }};
    time = {{ end = {2 * width**2}; }};
    """
    return Flow(text, (0, 1), {"permeability": width**3 / 12})


def breaking_vortex(reynolds: int, end: float, answers: dict[str, float]) -> Flow:
    """The vortex of Taylor and Green in 3-D."""
    text = f"""
    domain = {{ size = ["2*pi", "2*pi", "2*pi"]; }};
    fluid = {{ viscosity = {1 / reynolds}; }};
    initial = {{ velocity = ["sin(x) * cos(y) * cos(z)", "-cos(x) * sin(y) * cos(z)", "0"];
                 pressure = "(cos(2*x) + cos(2*y)) * (cos(2*z) + 2) / 16"; }};
    time = {{ end = {end}; }};
    """
    return Flow(text, (1, 1, 1), answers)


def post_in_a_stream(reynolds: int, shape: str, answers: dict[str, float]) -> Flow:
    """A round or square post in a stream 8 times as wide."""
    post = {
        "round": 'shape = "cylinder"; center = [4, 4]; radius = 0.5;',
        "square": 'shape = "box"; min = [3.5, 3.5]; max = [4.5, 4.5];',
    }[shape]
    text = f"""
    domain = {{ size = [12, 8]; }};
    fluid = {{ viscosity = {1 / reynolds}; density = 1; }};
    reference = {{ velocity = 1; length = 1; }};
    boundaries = {{ x_min = {{ type = "inlet"; velocity = [1, 0]; ramp = 5; }}; x_max = "outlet";
                    y = "slip"; }};
    bodies = ({{ {post} }});
    fvm = {{ cfl = 0.4; }};
    time = {{ end = 30; }};
    """
    return Flow(text, (1.5, 1), answers)
