"""Small cases that the end-to-end tests share. Each runs under either solver."""

from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

# With the portable transform, FVM promises the same bits everywhere, as LBM does.
SOLVERS = {"lbm": {}, "fvm": {"solver": "fvm", "fvm__transform": "portable"}}

# Every step lies in a window, and no field file or checkpoint waits for the disk.
FULL = {"validate__every": 20}
LIGHT = {"output__fields": 0, "output__checkpoint": 0}

# For a flip that the other checks are to find.
UNGUARDED = "--set validate.guard=false"

# A fault for simulated cards: large launches are timed by their clock, but not run.
UNRUN = "all:skip:over=1K:kernel=lbm"

TIERS = ["f16s", "f32", "df64", "f64", "f64-precise"]


def essence(outcome):
    """What must not depend on where a case ran."""
    tables = [path.read_text() for path in sorted(outcome.folder.glob("[sp]*.csv"))]
    return outcome["state_hash"], outcome["results"], tables


CAVITY = """
domain = { size = [1.0, 1.0]; cells = [24, 24]; };
fluid = { viscosity = 0.02; };
boundaries = { x = "wall"; y_min = "wall"; y_max = { type = "wall"; velocity = [1.0, 0.0]; }; };
time = { steps = 100; };
output = { every = 10; probes = ([0.5, 0.5], [0.25, 0.8]); };
"""

# Odd sizes, a body, and each kind of wall.
DUCT = """
domain = { size = [3.7, 1.9, 2.3]; cells = [37, 19, 23]; };
fluid = { viscosity = 0.05; density = 1.0; force = [0.2, 0.0, "0.05*sin(x)"]; };
initial = { velocity = ["0.3*sin(pi*y/1.9)", 0.0, 0.0]; noise = 0.01; seed = 3; };
boundaries = { y_min = "wall"; y_max = { type = "wall"; velocity = [0.5, 0, 0.2]; }; z = "slip"; };
bodies = ({ name = "ball"; shape = "sphere"; center = [1.5, 0.9, 1.2]; radius = 0.45; });
reference = { velocity = 1.0; length = 0.9; };
time = { steps = 6; };
output = { every = 3; };
"""

# The same in a tenth of the cells, for simulated cards: a plan times up to 100 steps on each.
SMALL_DUCT = (
    DUCT.replace("3.7, 1.9, 2.3", "1.5, 0.9, 1.1")
    .replace("37, 19, 23", "15, 9, 11")
    .replace("y/1.9", "y/0.9")
    .replace("[1.5, 0.9, 1.2]; radius = 0.45", "[0.7, 0.43, 0.56]; radius = 0.3")
)

WAKE = """
domain = { size = [3.0, 1.0]; cells = [60, 20]; };
fluid = { viscosity = 0.02; density = 1.0; };
boundaries = {
  x_min = { type = "inlet"; velocity = ["4*y*(1-y)", 0.0]; ramp = 0.2; };
  x_max = "outlet";
  y = "wall";
};
bodies = ({ name = "rod"; shape = "cylinder"; center = [0.8, 0.47]; radius = 0.16; });
reference = { velocity = 1.0; length = 0.32; };
time = { steps = 100; };
output = { every = 10; probes = ([1.5, 0.5]); average_from = 0.1; };
"""

SWIRL = """
domain = { size = [1.125, 1.0]; cells = [72, 64]; };
fluid = { viscosity = 0.005; };
initial = { velocity = ["sin(2*pi*y) + 0.3", "0.5*cos(2*pi*x)"]; noise = 0.01; };
time = { steps = 200; };
output = { every = 50; };
"""

TANK = """
domain = { size = [1.0, 1.0]; cells = [16, 16]; };
fluid = { viscosity = 0.02; };
boundaries = { x = "wall"; y = "wall"; };
reference = { velocity = 1.0; };
time = { steps = 200; };
"""

# A shear layer with almost no viscosity, at a speed that the lattice cannot hold.
DOOMED = """
domain = { size = [1.0, 1.0]; cells = [24, 24]; };
fluid = { viscosity = 1e-6; };
initial = { velocity = ["tanh(40*(0.25-abs(y-0.5)))", "0.1*sin(2*pi*x)"]; };
lbm = { collision = "bgk"; velocity = 0.25; };
time = { steps = 1000000; };
"""


# A scalar, pulses and a waving inlet at once. MOVING adds a body that only LBM can move.
COUPLED = """
domain = { size = [3.7, 2.3]; cells = [37, 23]; };
fluid = { viscosity = 0.03; density = 1.0; force = ["0.2*y*sin(3*t)", "0.1*cos(t)"]; };
scalar = { diffusivity = 0.02; initial = "300 + sin(2*x)"; buoyancy = [0, 0.001]; };
boundaries = {
  x_min = { type = "inlet"; velocity = ["0.5 + 0.1*sin(3*y - 4*t)", 0];
            scalar = "300 + y*t/9"; ramp = 0.3; };
  x_max = "outlet";
  y_min = { type = "wall"; velocity = ["0.3*sin(5*t)", 0]; scalar = 301; };
  y_max = "slip";
};
bodies = ({ name = "rod"; shape = "cylinder"; center = [2.7, 1.2]; radius = 0.4; scalar = 299; });
reference = { velocity = 1.0; };
time = { steps = 60; };
output = { every = 10; probes = ([1.5, 0.5]); };
"""
MOVING = COUPLED.replace(
    "299; }",
    '299; }, { shape = "box"; min = [0.8, 0.7]; max = [1.1, 1.6]; '
    'motion = { angle = "t^2/(1+t)"; }; }',
)
