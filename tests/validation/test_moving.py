"""Bodies that move. Dütsch's measurements are read from the CSV file that DUETSCH names."""

import os

import numpy as np
import pytest
from harness import SINGLE

# Periodic, so that both frames have the same walls: the sphere's own images. Either the sphere or
# the fluid is brought smoothly to a speed of 1.
SPHERE = """
domain = {{ size = [6.0, 3.0, 3.0]; cells = [96, 48, 48]; }};
fluid = {{ viscosity = {viscosity}; density = 1.0; force = [{force}, 0, 0]; }};
bodies = ({{ shape = "sphere"; center = [5.0, 1.5, 1.5]; radius = 0.5; {motion} }});
reference = {{ velocity = 1.0; length = 1.0; }};
time = {{ end = 4.0; }};
output = {{ fields = 0; every = 7; }};
"""

# Re 100 and KC 5, with a period of 5.
CYLINDER = """
domain = { size = [16.0, 12.0]; cells = [512, 384]; origin = [-8.0, -6.0]; };
fluid = { viscosity = 0.01; density = 1.0; };
boundaries = { x = "slip"; y = "slip"; };
bodies = ({ shape = "cylinder"; center = [0, 0]; radius = 0.5;
            motion = { displacement = ["-5/(2*pi)*sin(2*pi*t/5)", 0]; }; });
lbm = { velocity = 0.05; };
output = { fields = 0; };
"""


@pytest.mark.parametrize("reynolds", [2, 20, 50, 100])
def test_a_towed_sphere_has_the_drag_of_a_fixed_one(suite, reynolds):
    drags = []
    towing = 'motion = { displacement = ["t < 1 ? t^4*(2.5 - 3*t + t^2) : t - 0.5", 0, 0]; };'
    for force, motion in (('"t < 1 ? -30*t^2*(1 - t)^2 : 0"', ""), (0, towing)):
        case = SPHERE.format(viscosity=1 / reynolds, force=force, motion=motion)
        loads = suite.run(case, *SINGLE, "--tiers", "f32").table("bodies")
        drags.append(loads["fx"][loads["time"] > 2])
    fixed, towed = drags
    suite.near(f"Towed sphere at Re {reynolds}, drag", towed.mean(), fixed.mean(), 0.03)
    jumps = np.abs(np.diff(towed / fixed)).max()
    suite.below(f"Towed sphere at Re {reynolds}, largest jump of the drag", jumps, 0.1)


@pytest.mark.skipif("DUETSCH" not in os.environ, reason="the measurements are not at hand")
@pytest.mark.parametrize("phase", [180, 210, 330])
def test_an_oscillating_cylinder(suite, phase):
    data = np.genfromtxt(
        os.environ["DUETSCH"], delimiter=",", names=True, dtype=None, encoding="utf-8"
    )
    data = data[data["phase_deg"] == phase]
    center = -5 / (2 * np.pi) * np.sin(np.radians(phase))
    data = data[np.hypot(data["x_over_D"] - center, data["y_over_D"]) > 0.5]
    points = np.stack([data["x_over_D"], data["y_over_D"]], axis=1).tolist()
    run = suite.run(
        CYLINDER, *SINGLE, "--tiers", "f32", time__end=5 * (4 + phase / 360), output__probes=points
    )
    probes = run.last_probes()
    errors = (
        np.where(data["component"] == "u", probes["ux"], probes["uy"]) - data["velocity_over_Um"]
    )
    suite.note(f"Oscillating cylinder at {phase}°, largest error", f"{np.abs(errors).max():.3f}")
    suite.below(f"Oscillating cylinder at {phase}°, rms error", np.sqrt(np.mean(errors**2)), 0.1)
