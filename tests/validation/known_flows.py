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

    def run(self, suite: Suite, solver: str, across: int, *options: str) -> Run:
        cells = [round(share * across) or 4 for share in self.shape]
        text = self.text.replace("THIN", repr(4 / across))
        options = (*SINGLE, "--threads", "1", *options)
        return suite.run(text, *options, solver=solver, domain__cells=cells, output__fields=0)


def at(tree: Any, path: str) -> Any:
    for key in path.split("."):
        tree = tree[int(key)] if isinstance(tree, list) else tree[key]
    return tree


def taylor_green(viscosity: float, end: float, waves: int = 1) -> Flow:
    text = f"""
    domain = {{ size = ["{waves}*2*pi", "{waves}*2*pi"]; }};
    fluid = {{ viscosity = {viscosity}; }};
    initial = {{ velocity = ["sin(x) * cos(y)", "-cos(x) * sin(y)"];
                 pressure = "(cos(2*x) + cos(2*y)) / 4"; }};
    reference = {{ velocity = 1; }};
    time = {{ end = {end}; }};
    """
    return Flow(text, (1, 1), {"kinetic_energy": math.exp(-4 * viscosity * end) / 4})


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
    return Flow(text, (0, 1), {"mean_velocity.0": 2 * depth, "kinetic_energy": (1 - 0.5**0.5) * 2 * depth})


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
    schaefer_turek(0.2, 16) + "lbm = { velocity = 0.05; };",
    (220 / 41, 1),
    {"bodies.0.drag_coefficient": STEADY_DRAG, "bodies.0.lift_coefficient": STEADY_LIFT},
)
