"""The present build must do what each release did. README.md says what is held, and how."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from compare import Rules, describe, differences, paths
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

# Settings that bring back what was then the default, by the scenario's name or command.
THEN_BY_DEFAULT = {
    # On their coarse grids these two are beyond where TRT is safe.
    r"example/(cylinder|sphere-stl)/lbm/": "lbm.collision=trt",
    r"example/porous/lbm/ensemble": "lbm.storage=dense",
    r"plan/large|refusal/too-large": "lbm.velocity=0.1",
    # The guard would heal the flip before anything else saw it.
    r"--inject": "validate.guard=false",
    r"unseen-flip|example/cylinder/lbm/fast": "validate.shadow=0",
}

# What has been corrected since, by the scenario's name.
CORRECTED = {
    # An escalation goes back to step 0, and checks those steps again.
    r"escalated|verdict/drift": paths("""
        report/validation/windows report/validation/coverage report/validation/drift
        report/validation/max_error report/validation/trace report/validation/events/*/step
        report/validation/events/*/error files/noise.csv/rows files/*.csv/rows/0/*
    """),
    # Gravity, switched on at the start, no longer sets this fluid sloshing.
    r"encoding/": paths("report/state_hash report/results/* files/*.csv/rows"),
}
DIGITS = paths("report/noise/digits report/noise/result_digits")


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


def without_doubts(seen):
    """Version 0.1.0 did not judge the resolution."""
    if seen.get("verdict"):
        seen["verdict"] = re.sub(", (but|and) of doubtful resolution", "", seen["verdict"])
    return seen


def is_corrected(name, difference):
    path, _, change = difference.partition(": ")
    if not (values := re.fullmatch(r"was (.*), is (.*)|had \d+ (entries), has \d+", change)):
        return False
    # An ensemble's now count the tier's bias too, and lanes that have parted get none by chance.
    if re.search("ensemble|verdict/chaotic", name) and DIGITS.match(path):
        return float(values[2]) < float(values[1])
    return any(re.search(key, name) and held.match(path) for key, held in CORRECTED.items())


def hold(old, new, promise, context, name=""):
    found = [
        line
        for line in differences(old, new, Rules(promise))
        if not is_relevelled(old, line) and not is_corrected(name, line)
    ]
    if found:
        pytest.fail(f"{context}\n{describe(found)}", pytrace=False)


def is_mended(scenario, released):
    report = released.get("report", {})
    return report.get("solver") == "lbm" and "results" in report and MENDED.search(scenario.command)


# FVM's, where 0.1.0's outlet still held the flow back by a fifth.
TRUE_ENERGY = {"verdict/tiles": 0.295}


def hold_roughly(old, new, name):
    """The same run of nearly the same flow. The coarsest bodies leaked a few percent of it."""
    for key in ("steps", "dt", "tau", "resumed_from"):
        assert new[key] == old[key], key
    energy = old["results"]["kinetic_energy"]
    if name in TRUE_ENERGY:
        assert energy < new["results"]["kinetic_energy"] < TRUE_ENERGY[name]
    else:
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


def old_defaults(scenario):
    text = f"{scenario.name} {scenario.command}"
    return "".join(f" --set {new}" for key, new in THEN_BY_DEFAULT.items() if re.search(key, text))


@pytest.mark.parametrize(("version", "scenario", "released"), COMMANDS)
def test_command(program, inputs_of, tmp_path, version, scenario, released):
    if not program.can_run(scenario):
        pytest.skip("this build has no CUDA")
    added = old_defaults(scenario)
    scenario = replace(scenario, command=scenario.command + added)
    promise = scenario.promise
    if promise == "bits" and RELEASED[version].record["maths"] != MATHS:
        # Another sine gives these flows another start, and chaos or a coarse tier magnifies that.
        has_sines = any(name in scenario.command for name in ("kolmogorov", "taylor-green"))
        promise = "keys" if has_sines else "rounding"
    seen = without_doubts(observe(program, scenario, inputs_of(version), tmp_path))
    if "command" in seen.get("report", {}):
        seen["report"]["command"] = seen["report"]["command"].removesuffix(added)
    context = f"cd {tmp_path} && orchestrate {scenario.command}"
    if seen["exit"] != released["exit"]:
        context += f"\n{seen['stderr']}"
    if promise != "keys" and is_mended(scenario, released):
        hold_roughly(released["report"], seen["report"], scenario.name)
        promise = "keys"
    hold(with_the_tiers_that_ran(released, scenario.command), seen, promise, context, scenario.name)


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
    for key in force, "drill, validation.windows":  # the guard now finds that flip first
        seen["printed"][key] = released["printed"][key]
    hold(released, seen, "bits", f"cd {tmp_path} && ./caller")
