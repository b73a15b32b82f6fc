"""Every shipped case runs, shortened, and none is called a fault."""

import pytest
from cases import EXAMPLES, LIGHT


@pytest.mark.parametrize("case", sorted(EXAMPLES.glob("*.cfg")), ids=lambda path: path.stem)
def test_an_example_runs_clean(run, case):
    short = {"time__steps": 6, "output__every": 3, **LIGHT}
    assert run(case, **short)["verdict.headline"] == "Validated"
    if case.stem in ("yukawa", "swimmer"):  # only flows have a mirror image
        return
    mirrored = run(case, "--policy redundant --tiers f32,f64 --vary mirror-x", **short)
    assert mirrored["noise.verdict"] == "rounding"
