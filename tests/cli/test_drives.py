"""Formulas in t, waveforms, flow rates, lines and mean fields."""

import h5py
import numpy as np
import pytest
from cases import SOLVERS, essence
from test_scalar import BOTH, F64, column

# Stokes's layer over a wall that shakes, with its exact solution at both ends.
LAYER = """
domain = { size = [0.25, 3.0]; cells = [3, 36]; };
fluid = { viscosity = 0.5; };
initial = { velocity = ["exp(-y)*cos(y)", 0]; };
boundaries = { y = { type = "wall"; velocity = ["exp(-y)*cos(t - y)", 0]; }; };
time = { end = 5.0; };
output = { lines = ({ from = [0.1, 0.1]; to = [0.1, 2.9]; points = 15; }); };
"""
DUCT = """
domain = { size = [2.0, 1.0]; cells = [24, 12]; };
fluid = { viscosity = 0.1; };
boundaries = { x_min = { type = "inlet"; flow_rate = 0.5; waveform = "beat.csv"; };
               x_max = "outlet"; y = "wall"; };
time = { end = 1.3; };
"""
BEAT = "0,0\n0.25,1.5\n1,0\n"


@BOTH
def test_stokes_layer(run, solver):
    outcome = run(LAYER, F64, **SOLVERS[solver])
    y, ux = (column(outcome.rows("lines.csv"), name) for name in ("y", "ux"))
    assert ux == pytest.approx(np.exp(-y) * np.cos(outcome["time"] - y), abs=0.006)


@BOTH
@pytest.mark.parametrize(
    ("formula", "gain"),
    [
        ("-2*t*cos(x)/4", lambda x, t: -(t**2) * np.cos(x) / 4),
        ("sin(x - 3*t)", lambda x, t: (np.cos(x - 3 * t) - np.cos(x)) / 3),
        (
            "1e-1 - (t < 9 ? exp(cos(x) - t) : x)",
            lambda x, t: t / 10 + np.exp(np.cos(x)) * np.expm1(-t),
        ),
    ],
)
def test_a_force_in_time(run, solver, formula, gain):
    case = f"""domain = {{ size = ["2*pi", "pi/8"]; cells = [64, 4]; }};
    time = {{ end = 1.0; dt = 0.002; }};
    fluid = {{ viscosity = 1e-3; force = [0, "{formula}"]; }};"""
    outcome = run(case, F64, **SOLVERS[solver])
    with h5py.File(max((outcome.folder / "fields").iterdir())) as file:
        found = file["VTKHDF/PointData/velocity"][0, 0, :, 1]
    assert found == pytest.approx(gain((np.arange(64) + 0.5) * np.pi / 32, 1), abs=0.006)


@pytest.mark.parametrize(
    ("key", "value", "word"),
    [
        ("boundaries__y__velocity", '["sin(x*t)", 0]', "sum of products"),
        ("boundaries__y__velocity", '["t", 0]', "reference.velocity"),
        ("boundaries__y__velocity", '["1/t", 0]', "t = 0"),
        ("initial__velocity", '["t", 0]', "cannot depend on t"),
        ("time__steady", "1e-3", "cannot be steady"),
    ],
)
def test_what_cannot_be_done_is_refused(run, key, value, word):
    assert word in run(LAYER, expect=2, **{key: value}).stderr


@BOTH
def test_an_inlet_follows_its_waveform(run, solver):
    (run.scratch / "beat.csv").write_text(BEAT)
    rows = run(DUCT, F64, **SOLVERS[solver]).rows("openings.csv")
    wanted = 0.5 * np.interp(column(rows[::2], "time") % 1, [0, 0.25, 1], [0, 1.5, 0])
    assert -column(rows[::2], "flow_rate") == pytest.approx(wanted, abs=0.01)
    assert column(rows[1::2], "flow_rate") == pytest.approx(wanted, abs=0.07)  # a corner rings


def test_a_waveform_as_spreadsheets_save_it(run):
    def outcome(text, encoding="utf-8", expect=0):
        (run.scratch / "beat.csv").write_bytes(text.encode(encoding))
        return run(DUCT, F64 + " --force", expect, time__steps=20)

    clean = essence(outcome(BEAT))
    for text, encoding in [
        ("sep=;\r\nZeit;Fluß\r\n0;0\r\n0,25;1,5\r\n1;0\r\n;\r\n", "cp1252"),
        ('t,f,\n"0","0",\n"0,25","1,5",\n1,0,', "utf-8-sig"),
        ("t\tf\r0\t0\r2.5E-01\t1.5\r1\t0\r", "utf-16"),
    ]:
        assert essence(outcome(text, encoding)) == clean
    for text in ("0,0\n0,25,1,5\n1,0\n", "0,0\n0,1\n", "0,0\n1,50%\n", "0,0\n1,\n"):
        assert "beat.csv, line 2" in outcome(text, expect=2).stderr
    assert "beat.csv, line 2" in outcome("t,f\n#DIV/0!,1\n" + BEAT, expect=2).stderr
    assert essence(outcome("#BEAT 1\n#0,5\n" + BEAT)) == clean


@BOTH
def test_a_flow_rate_has_the_profile_of_its_section(run, solver):
    case = """domain = { size = [0.5, 1.2, 1.2]; cells = [10, 24, 24]; }; time = { end = 2.0; };
    fluid = { viscosity = 0.2; density = 1.0; };
    bodies = ({ shape = "cylinder"; axis = "x"; center = [0, 0.6, 0.6]; radius = 0.5;
                invert = true; });
    boundaries = { x_max = { type = "inlet"; flow_rate = "pi/8"; }; x_min = "outlet";
                   y = "wall"; z = "wall"; };
    output = { probes = ([0.475, 0.6, 0.6], [0.475, 0.85, 0.6]); };"""
    results = run(case, "--policy single --tiers f32", **SOLVERS[solver])["results"]
    assert results["openings"][0]["flow_rate"] == pytest.approx(np.pi / 8, rel=0.003)
    assert [probe["velocity"][0] for probe in results["probes"]] == pytest.approx(
        [-1, -0.75], rel=0.02
    )


@pytest.mark.parametrize("options", [F64, "--policy share --tiers f64 --devices cpu:0,cpu:1"])
def test_mean_fields_are_the_mean_of_the_samples(run, options):
    keys = {"every": 50, "fields": 50, "average_from": 0, "mean_fields": "true"}
    outcome = run(LAYER, options, time__steps=200, **{f"output__{key}": keys[key] for key in keys})
    files = [*(outcome.folder / "fields").iterdir(), outcome.folder / "mean-fields.vtkhdf"]
    *samples, mean = (h5py.File(file)["VTKHDF/PointData/velocity"][:] for file in files)
    assert len(samples) == 5 and mean == pytest.approx(np.mean(samples, axis=0), abs=1e-14)


def test_samples_do_not_beat_with_a_pulse(run):
    case = DUCT.replace('0.5; waveform = "beat.csv"', '"1 + 0.5*cos(2*pi*t)"').replace("1.3", "200")
    case = case.replace("[2.0, 1.0]", "[0.25, 1.0]").replace("[24, 12]", "[4, 12]")
    outcome = run(case, F64, solver="fvm")
    assert outcome["results.openings.1.statistics.flow_rate.mean"] == pytest.approx(1, abs=0.005)
    sparse = run(case, F64 + " --set output.every=126", solver="fvm")
    assert any("only one phase" in doubt["message"] for doubt in sparse["verdict.doubts"])
