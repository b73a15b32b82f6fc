"""Doubts, on flows with known answers: each on too coarse a grid, and on a fine one."""

import known_flows as known
import pytest
from harness import EXAMPLES, SINGLE

DRAG = "bodies.0.drag_coefficient"

# Each flow, with its cells across: too few, and enough. The last three have their answers from
# finer runs.
FLOWS = {
    "Poiseuille": (known.POISEUILLE, 3, 12),
    "duct": (known.DUCT, 4, 12),
    "pipe": (known.pipe(0.2), 8, 24),
    "slit": (known.slit(0.13), 20, 70),
    "vortex": (known.taylor_green(0.1, 5), 6, 24),
    "vortex, long decay": (known.taylor_green(0.1, 25), 12, 32),
    "Kolmogorov": (known.kolmogorov(4), 16, 48),
    "Stokes layer": (known.stokes_layer(0.002), 8, 96),
    "Couette": (known.COUETTE, 12, 48),
    "cavity, Re 100": (known.cavity(100), 8, 32),
    "cavity, Re 1000": (known.cavity(1000), 24, 72),
    "cylinders": (known.cylinders(0.2, 51.53), 6, 24),
    "dense cylinders": (known.cylinders(0.6, 1763), 16, 48),
    "spheres": (known.spheres(0.027, 2.008), 8, 20),
    "touching spheres": (known.spheres(0.5236, 42.1), 6, 20),
    "breaking vortex": (known.breaking_vortex(100, 6, {"dissipation": 0.0123}), 12, 56),
    "round post": (known.post_in_a_stream(20, "round", {DRAG: 2.58}), 20, 80),
    "square post": (known.post_in_a_stream(40, "square", {DRAG: 2.19}), 16, 96),
}


def test_no_wrong_result_is_sound_and_few_right_ones_are_doubted(suite):
    verdicts: dict[str, list[tuple[float, bool]]] = {"coarse": [], "fine": []}
    for name, (flow, *sizes) in FLOWS.items():
        for solver in ("lbm", "fvm"):
            for grid, across in zip(verdicts, sizes, strict=True):
                run = flow.run(suite, solver, across)
                if run.report["status"] == "unstable" and grid == "coarse":
                    continue
                error = flow.error(run)
                kinds = [doubt["kind"] for doubt in run.report["verdict"]["doubts"]]
                suite.note(f"{name}, {solver}, {across} cells", f"{error:.1%} off; {kinds}")
                verdicts[grid].append((error, bool(kinds)))

    every = verdicts["coarse"] + verdicts["fine"]
    wrong = [doubted for error, doubted in every if error > 0.2]
    suite.note("Flows", f"{len(verdicts['coarse'])} coarse, {len(verdicts['fine'])} fine")
    suite.below(f"Sound, of {len(wrong)} flows more than 20% off", wrong.count(False), 0)
    suite.below("Worst error of a sound flow", max(e for e, doubted in every if not doubted), 0.2)
    suite.below("Fine flows doubted", sum(doubted for _, doubted in verdicts["fine"]), 2)
    assert min(len(verdicts["coarse"]), len(verdicts["fine"])) >= 20


@pytest.mark.parametrize("case", sorted(EXAMPLES.glob("*.cfg")), ids=lambda path: path.stem)
def test_the_examples_are_sound(suite, case):
    assert suite.run(case, *SINGLE).report["verdict"]["doubts"] == []
