"""What whole commands ask of a simulated card's driver and libraries."""

import json

from cases import DUCT, LIGHT
from conftest import SIMULATOR


def verdicts(outcome, prefix):
    return {check["verdict"] for check in outcome["checks"] if check["name"].startswith(prefix)}


def test_a_library_that_loads_and_then_fails_has_failed(run):
    run.simulate("rtx3090", "0:cufft-error:call=Create,0:cublas-error:call=Create")
    outcome = run(None, "selftest --devices cuda:0", expect=1)
    assert verdicts(outcome, "fft") == verdicts(outcome, "gemm") == {"failed"}


def test_a_missing_library_fails_only_a_strict_selftest(run):
    run.simulate("rtx3090")
    run.environment["LD_LIBRARY_PATH"] = ":".join(
        str(SIMULATOR / folder) for folder in ["without/cufft", "without/nccl", "."]
    )
    assert verdicts(run(None, "selftest --devices cuda:0"), "fft") == {"skipped"}
    strict = run(None, "selftest --strict --devices cuda:0", expect=1)
    assert verdicts(strict, "fft") == {"failed"} and verdicts(strict, "gemm") == {"passed"}
    assert verdicts(strict, "link") == {"passed"}
    assert "does not apply" in run.text(None, "devices --strict", expect=2).stderr


def test_a_validator_allocates_nothing_for_a_window(run):
    run.simulate()
    counts = run.scratch / "counts"
    schedule = {"validate__window": 1, "validate__every": 1, "validate__tile": 10}

    def allocations_and_frees(steps):
        run.environment["GPUSIM_COUNTS"] = str(counts)
        options = "--policy split --devices cuda:0,cuda:1 --tiers f32,f32"
        outcome = run(DUCT, options, time__steps=steps, **schedule, **LIGHT)
        assert len({row["tile"] for row in outcome.rows("noise.csv")}) >= steps * 3 // 4
        assert outcome["status"] == "ok"
        own = json.loads(counts.read_text().splitlines()[-1])
        assert own["program"] == "orchestrate" and own["frees_during_transfers"] == 0
        return own["allocations"], own["frees"]

    allocations_and_frees(1)  # fills the cache of the machine's figures
    assert allocations_and_frees(1) == allocations_and_frees(16)
