"""Every shipped case runs, shortened, and none is called a fault."""

import pytest
from cases import EXAMPLES, LIGHT


@pytest.mark.parametrize("case", sorted(EXAMPLES.glob("*.cfg")), ids=lambda path: path.stem)
def test_an_example_runs_clean(run, case):
    is_flow = case.stem not in ("yukawa", "swimmer")  # only flows have fields and a mirror image
    light = LIGHT if is_flow else {"output__checkpoint": 0}
    short = {"time__steps": 6, "output__every": 3, **light}
    assert run(case, **short)["verdict.headline"] == "Validated"
    if not is_flow:
        return
    mirrored = run(case, "--policy redundant --tiers f32,f64 --vary mirror-x", **short)
    assert mirrored["noise.verdict"] == "rounding"
