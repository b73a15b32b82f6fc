"""A sweep of cases: a lid-driven cavity at three Reynolds numbers."""

import orchestrate

for reynolds in (10, 50, 200):
    case = {
        "domain": {"size": [1.0, 1.0], "cells": [48, 48]},
        "fluid": {"viscosity": 1 / reynolds},
        "boundaries": {
            "x": "wall",
            "y_min": "wall",
            "y_max": {"type": "wall", "velocity": [1.0, 0.0]},
        },
        "time": {"end": 10.0},
    }
    report = orchestrate.run(case)
    energy = report["results"]["kinetic_energy"]
    rounding = report["uncertainty"]["kinetic_energy"]["rounding"]
    backflow = report.fields()["velocity"][:, 24, 0].min()
    print(
        f"Re {reynolds:3}: {report['verdict']['headline']}, energy {energy:.5f} ± {rounding:.0e}, "
        f"backflow {backflow:.3f}"
    )
