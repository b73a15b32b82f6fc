"""The present build must do what each release did. README.md says what is held, and how."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from compare import Rules, describe, differences
from observe import Program, observe
from release import HERE, RELEASES, Release, maths_fingerprint, public_names

BUILD = Path(os.environ.get("ORCHESTRATE_BUILD_DIR", HERE.parents[1] / "build")).resolve()
RELEASED = {folder.name: Release(folder) for folder in sorted(RELEASES.iterdir())}
COMMANDS = [
    pytest.param(version, scenario, seen, id=f"{version}/{scenario.name}")
    for version, release in RELEASED.items()
    for scenario, seen in release.scenarios()
]
MATHS = maths_fingerprint()

# Version 0.1.0's LBM leaked mass at curved walls, and fed a false mode at outlets.
MENDED = re.compile(r"\b(wake|duct|couette|cylinder|first|sphere-stl)\.cfg|/lbm-split/case")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return Program(BUILD / "orchestrate", tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def inputs_of(tmp_path_factory):
    @cache
    def unpack(version):
        inputs = tmp_path_factory.mktemp("inputs")
        RELEASED[version].unpack_inputs(inputs)
        return inputs

    return unpack


def is_relevelled(released, difference):
    """Among bodies and with no outlet, 0.1.0's FVM gave the pressure an arbitrary level."""
    report = released.get("report", {})
    closed = '"outlet"' not in str(released.get("files", {}).get("case.resolved.cfg"))
    is_pressure = re.match(r"[^:]*/(p|pressure|pressure/digest):", difference)
    return report.get("solver") == "fvm" and report.get("geometry") and closed and is_pressure


def hold(old, new, promise, context):
    found = [line for line in differences(old, new, Rules(promise)) if not is_relevelled(old, line)]
    if found:
        pytest.fail(f"{context}\n{describe(found)}", pytrace=False)


def is_mended(scenario, released):
    report = released.get("report", {})
    return report.get("solver") == "lbm" and "results" in report and MENDED.search(scenario.command)


def hold_roughly(old, new):
    """The same run of nearly the same flow. The coarsest bodies leaked a few percent of it."""
    for key in ("steps", "dt", "tau", "resumed_from"):
        assert new[key] == old[key], key
    energy = old["results"]["kinetic_energy"]
    assert new["results"]["kinetic_energy"] == pytest.approx(energy, rel=0.1)


def with_the_tiers_that_ran(released, command):
    """Version 0.1.0 left --tiers out of the resolved policy, which then gave another run."""
    words = command.split()
    policy = released.get("files", {}).get("policy.resolved.cfg")
    if policy and "--tiers" in words:
        tiers = words[words.index("--tiers") + 1].split(",")
        for role, tier in zip(policy["roles"], tiers, strict=False):
            role["tiers"] = [f'"{tier}"']
    return released


def with_the_collision_that_ran(scenario):
    """On their coarse grids these two are beyond where TRT is safe, so it is not their default."""
    if not re.match(r"example/(cylinder|sphere-stl)/lbm/", scenario.name):
        return scenario
    return replace(scenario, command=f"--set lbm.collision=trt {scenario.command}")


@pytest.mark.parametrize(("version", "scenario", "released"), COMMANDS)
def test_command(program, inputs_of, tmp_path, version, scenario, released):
    if not program.can_run(scenario):
        pytest.skip("this build has no CUDA")
    scenario = with_the_collision_that_ran(scenario)
    promise = scenario.promise
    if promise == "bits" and RELEASED[version].record["maths"] != MATHS:
        # Another sine gives these flows another start, and chaos or a coarse tier magnifies that.
        has_sines = any(name in scenario.command for name in ("kolmogorov", "taylor-green"))
        promise = "keys" if has_sines else "rounding"
    if "--inject" in scenario.command:  # the guard would heal the flip before anything else saw it
        scenario = replace(scenario, command=f"--set validate.guard=false {scenario.command}")
    seen = observe(program, scenario, inputs_of(version), tmp_path)
    context = f"cd {tmp_path} && orchestrate {scenario.command}"
    if seen["exit"] != released["exit"]:
        context += f"\n{seen['stderr']}"
    if promise != "keys" and is_mended(scenario, released):
        hold_roughly(released["report"], seen["report"])
        promise = "keys"
    hold(with_the_tiers_that_ran(released, scenario.command), seen, promise, context)


@pytest.mark.parametrize("name", ["lbm-single-f32", "fvm-mirror", "fvm-redundant", "fvm-ensemble"])
def test_a_released_folder_is_resumed_as_it_began(program, inputs_of, tmp_path, name):
    commands = {scenario.name: (scenario, seen) for scenario, seen in RELEASED["0.1.0"].scenarios()}
    scenario, released = commands[f"resume/{name}"]
    bare = re.sub(r"--(policy|tiers|members|vary) \S+", "", scenario.command)
    seen = observe(program, replace(scenario, command=bare), inputs_of("0.1.0"), tmp_path)
    for key in ("mode", "resumed_from", "state_hash"):
        assert seen["report"][key] == released["report"][key]
    assert seen["files"].get("noise.csv") == released["files"].get("noise.csv")


@pytest.mark.parametrize("version", RELEASED)
def test_symbols_and_flags(program, version):
    hold(RELEASED[version].record["names"], public_names(program), "bits", "public names")


@pytest.mark.parametrize("version", RELEASED)
def test_a_program_built_against_the_released_header(program, inputs_of, tmp_path, version):
    release = RELEASED[version]
    source = (release.folder / "caller.c").read_text()
    assert [name for name in release.record["names"]["symbols"] if name not in source] == []
    seen = release.call_library(program, inputs_of(version), tmp_path)
    released = release.record["library"]
    force = "mirror, results.bodies.0.force.0"  # on the rod of wake.cfg, which is MENDED
    old, new = (float(run["printed"][force].split(",")[0]) for run in (released, seen))
    assert new == pytest.approx(old, rel=0.1)
    seen["printed"][force] = released["printed"][force]
    hold(released, seen, "bits", f"cd {tmp_path} && ./caller")
