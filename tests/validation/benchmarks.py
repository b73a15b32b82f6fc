"""Cases with published answers, for any solver."""

import math

import numpy as np
from harness import SINGLE, Run, Suite
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# The cavity at Re 1000: O. Botella and R. Peyret (1998), mirrored so that the lid moves along +x.
# Pairs of y and ux on x = 0.5, and of x and uy on y = 0.5.
# fmt: off
CAVITY_UX = np.array([
    (0.0547, -0.1812881), (0.0625, -0.2023300), (0.0703, -0.2228955), (0.1016, -0.3004561),
    (0.1719, -0.3885691), (0.2813, -0.2803696), (0.4531, -0.1081999), (0.5000, -0.0620561),
    (0.6172, 0.0570178), (0.7344, 0.1886747), (0.8516, 0.3372212), (0.9531, 0.4723329),
    (0.9609, 0.5169277), (0.9688, 0.5808359), (0.9766, 0.6644227),
])
CAVITY_UY = np.array([
    (0.0625, 0.2807056), (0.0703, 0.2962703), (0.0781, 0.3099097), (0.0938, 0.3330442),
    (0.1563, 0.3769189), (0.2266, 0.3339924), (0.2344, 0.3253592), (0.5000, 0.0257995),
    (0.8047, -0.3202137), (0.8594, -0.4264545), (0.9063, -0.5264392), (0.9453, -0.4103754),
    (0.9531, -0.3553213), (0.9609, -0.2936869), (0.9688, -0.2279225),
])
# fmt: on

_CAVITY_PROBES = [[0.5, y] for y in CAVITY_UX[:, 0].tolist()] + [
    [x, 0.5] for x in CAVITY_UY[:, 0].tolist()
]

CAVITY = f"""
domain = {{ size = [1.0, 1.0]; cells = [128, 128]; }};
fluid = {{ viscosity = 0.001; }};
boundaries = {{ x = "wall"; y_min = "wall"; y_max = {{ type = "wall"; velocity = [1.0, 0.0]; }}; }};
time = {{ end = 100.0; }};
output = {{ probes = ({", ".join(map(str, _CAVITY_PROBES))}); }};
"""


def cavity_error(run: Run) -> float:
    """The largest distance of either centre line from the published one, in lid speeds."""
    probes = run.last_probes()
    found = np.concatenate([probes["ux"][: len(CAVITY_UX)], probes["uy"][len(CAVITY_UX) :]])
    return float(np.abs(found - np.concatenate([CAVITY_UX[:, 1], CAVITY_UY[:, 1]])).max())


# M. Schaefer and S. Turek (1996), with the converged values of Nabh and of FeatFlow.
STEADY_DRAG, STEADY_LIFT, STEADY_PRESSURE_DROP = 5.579535, 0.010619, 0.117520
SHEDDING_STROUHAL, SHEDDING_PEAK_DRAG, SHEDDING_PEAK_LIFT = 0.30184, 3.22739, 0.98657


def schaefer_turek(mean_speed: float, end: float) -> str:
    """2D-1 at a mean speed of 0.2 and 2D-2 at 1, with 40 cells across the cylinder."""
    profile = f'["{mean_speed} * 6 * y * (0.41 - y) / 0.41^2", "0"]'
    return f"""
    domain = {{ size = [2.2, 0.41]; cells = [880, 164]; }};
    fluid = {{ viscosity = 0.001; density = 1.0; }};
    reference = {{ velocity = {mean_speed}; length = 0.1; }};
    initial = {{ velocity = {profile}; }};
    boundaries = {{ x_min = {{ type = "inlet"; velocity = {profile}; }}; x_max = "outlet";
                    y = "wall"; }};
    bodies = ({{ name = "cylinder"; shape = "cylinder"; center = [0.2, 0.2]; radius = 0.05; }});
    time = {{ end = {end}; }};
    output = {{ probes = ([0.15, 0.2], [0.25, 0.2]); average_from = {0.75 * end}; }};
    """


# On the rotor of examples/couette.cfg: -4 pi mu spin / (1 / inner^2 - 1 / outer^2).
COUETTE_TORQUE = -4 * math.pi * 1.26 * (0.5 / 0.0163) / (0.0163**-2 - 0.0553**-2)


def check_taylor_green_order(suite: Suite, solver: str) -> None:
    case = """
    domain = { size = [6.283185307179586, 6.283185307179586]; cells = [16, 16]; };
    fluid = { viscosity = 0.1; };
    initial = { velocity = ["sin(x) * cos(y)", "-cos(x) * sin(y)"];
                pressure = "(cos(2*x) + cos(2*y)) / 4"; };
    lbm = { tau = 0.56; };
    time = { end = 5.0; };
    """
    label, sizes, errors = f"{solver.upper()} Taylor-Green", [32, 64, 128], []
    for cells in sizes:
        run = suite.run(case, *SINGLE, solver=solver, domain__cells=[cells, cells])
        x = (np.arange(cells) + 0.5) * 2 * math.pi / cells
        exact = np.outer(np.cos(x), np.sin(x)) * math.exp(-0.2 * run.report["time"])
        found = run.field("velocity")[0, :, :, 0]
        errors.append(np.linalg.norm(found - exact) / np.linalg.norm(exact))
        suite.note(f"{label}, error on {cells} cells", f"{errors[-1]:.3g}")
    suite.near(f"{label}, order", -np.polyfit(np.log(sizes), np.log(errors), 1)[0], 2, 0.1)


def draw_speed(
    figure: Figure, axes: Axes, run: Run, extent: tuple[float, float, float, float]
) -> None:
    speed = np.linalg.norm(run.field("velocity")[0], axis=-1)
    speed = np.ma.masked_where(run.field("solid")[0] != 0, speed)
    figure.colorbar(axes.imshow(speed, origin="lower", extent=extent), label="speed")


def draw_cavity(figure: Figure, run: Run) -> None:
    flow, lines = figure.subplots(1, 2)
    draw_speed(figure, flow, run, (0, 1, 0, 1))
    velocity, centres = run.field("velocity")[0], (np.arange(128) + 0.5) / 128
    lines.plot(centres, velocity[:, 63:65, 0].mean(axis=1), label="ux on x = 0.5")
    lines.plot(centres, velocity[63:65, :, 1].mean(axis=0), label="uy on y = 0.5")
    published = np.concatenate([CAVITY_UX, CAVITY_UY])
    lines.plot(*published.T, "k.", label="Botella and Peyret")
    lines.legend(frameon=False)
