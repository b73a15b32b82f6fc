"""Seeded flips and clean runs, at default settings but for the tier and the policy.

usage: python3 tests/cli/guard_campaign.py [FLIPS CLEAN_RUNS]     (1000 and 500)
"""

import random
import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cases import CAVITY, EXAMPLES, LIGHT, SMALL_DUCT, SOLVERS, TIERS, WAKE, essence
from conftest import Program

STEPS = 60
# Each with its cells, and its components in LBM and in FVM.
CASES = [
    (CAVITY, (24, 24), {"lbm": 9, "fvm": 3}),
    (WAKE, (60, 20), {"lbm": 11, "fvm": 4}),
    (SMALL_DUCT, (15, 9, 11), {"lbm": 19, "fvm": 4}),
]
BITS = {"f16s": 16, "f32": 32}
FIRST_WINDOW = 20


def draw_setup(rng):
    solver = rng.choice(list(SOLVERS))
    tier = rng.choice(TIERS[solver == "fvm" :])
    policies = {
        "auto": f"--tiers {tier}",
        "redundant": f"--policy redundant --tiers {tier},{tier}",
        "ensemble": f"--policy ensemble --members 3 --tiers {tier}",
        "share": f"--policy share --devices cpu:0,cpu:1 --tiers {tier} --set validate.every=auto",
    }
    policy = rng.choice(["auto"] * 4 + list(policies)[1 : 4 if solver == "lbm" else 3])
    return solver, tier, policy, policies[policy]


def draw_flip(rng, tier, policy, cells, components):
    """A validator has a state only within a window, and in f64."""
    lane = rng.randrange(2)
    validates = lane == 1 and policy in ("auto", "share")
    step = rng.randint(1, FIRST_WINDOW if validates else STEPS)
    cell = ":".join(str(rng.randrange(count)) for count in cells)
    place = f"cell={cell},component={rng.randrange(components)}"
    bit = rng.randrange(64 if validates else BITS.get(tier, 64))
    return (
        lane,
        f"step={step},lane={lane},{place},bit={bit}",
    )


def try_flips(run, count, seed=0):
    """Each must raise one alarm, and leave the clean run's hash, results and tables."""
    rng, clean, healed = random.Random(seed), {}, Counter[tuple[str, str, int]]()
    while healed.total() < count:
        solver, tier, policy, options = draw_setup(rng)
        case, cells, components = rng.choice(CASES)
        settings = {"time__steps": STEPS, "output__every": 25, **SOLVERS[solver], **LIGHT}
        lane, flip = draw_flip(rng, tier, policy, cells, components[solver])
        outcome = run(case, f"{options} --inject {flip}", expect=None, **settings)
        if "takes no part" in outcome.stderr or "flipped nothing" in outcome.stderr:
            continue
        key = case, solver, options
        if key not in clean:
            expected = run(case, options, expect=None, **settings)
            clean[key] = expected.status, essence(expected)
        context = f"{solver} {cells} {options} --inject {flip}"
        assert outcome["validation.guard"] == {"steps": STEPS, "alarms": 1}, context
        assert (outcome.status, essence(outcome)) == clean[key], context
        healed[solver, tier, lane] += 1
    return healed


def draw_ends(rng, axis, dimensions, is_open):
    if is_open:
        inflow = [float(other == axis) for other in range(dimensions)]
        first = rng.choice([f'{{ type = "inlet"; velocity = {inflow}; ramp = 0.1; }}', '"outlet"'])
        return first, '"outlet"'
    lid = [0.5 * (other != axis) for other in range(dimensions)]
    ends = ['"wall"', '"slip"', f'{{ type = "wall"; velocity = {lid}; }}']
    return ('"periodic"',) * 2 if rng.random() < 0.4 else (rng.choice(ends), rng.choice(ends))


def draw_case(rng):
    dimensions = rng.choice([2, 2, 3])
    cells = [rng.randint(8, 40 if dimensions == 2 else 18) for _ in range(dimensions)]
    size = [count / 16 for count in cells]
    open_axis = rng.randrange(2 * dimensions)
    faces = ""
    for axis, name in enumerate("xyz"[:dimensions]):
        lower, upper = draw_ends(rng, axis, dimensions, axis == open_axis)
        faces += f"{name}_min = {lower}; {name}_max = {upper}; "
    centre = [length * rng.uniform(0.1, 0.9) for length in size]
    shape = "cylinder" if dimensions == 2 else "sphere"
    body = f'{{ shape = "{shape}"; center = {centre}; radius = {0.25 * min(size)}; }}'
    force = ", ".join(rng.choice(['"0"', '"0.1*sin(5*y)"']) for _ in size)
    return f"""
        domain = {{ size = {size}; cells = {cells}; }};
        fluid = {{ viscosity = {rng.uniform(0.02, 0.1)}; force = [{force}]; }};
        reference = {{ velocity = 1.5; length = 0.5; }};
        initial = {{ noise = 0.02; }};
        boundaries = {{ {faces} }};
        bodies = ({rng.choice(["", body])});
        lbm = {{ collision = "{rng.choice(["bgk", "trt", "regularized", "cumulant"])}"; }};
        fvm = {{ diffusion = "{rng.choice(["explicit", "implicit"])}"; }};
        time = {{ steps = {rng.randint(30, 90)}; }};
        output = {{ every = {rng.randint(1, 40)}; checkpoint = {rng.choice([0, 0, 17])}; }};
        validate = {{ tile = {rng.choice([0, 8])}; window = {rng.choice([3, 20])}; }};
    """


def try_clean_runs(run, count, seed=0):
    rng, done = random.Random(seed), 0
    while done < count:
        solver, _, _, options = draw_setup(rng)
        case = draw_case(rng)
        outcome = run(case, options, expect=None, solver=solver, output__fields=0)
        if outcome.status == 2:
            continue
        expected = {"steps": outcome["steps"], "alarms": 0}
        assert outcome["validation.guard"] == expected, f"{solver} {options} {case}"
        done += 1


def cpu_seconds(run, case, options, **settings):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    outcome = run(case, options, **settings)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, outcome


def print_costs(run):
    """The least CPU time of five runs on one thread, with the guard and without."""
    for name, solver, steps in [
        ("cavity", "lbm", 20000),
        ("cylinder", "lbm", 3000),
        ("taylor-green", "lbm", 300),
        ("porous", "lbm", 300),
        ("cavity", "fvm", 2000),
        ("taylor-green", "fvm", 20),
    ]:
        least: dict[str, float] = {}
        for guard in ["true", "false"] * 5:
            settings = {"solver": solver, "time__steps": steps, "validate__guard": guard, **LIGHT}
            options = "--policy single --tiers f32 --threads 1"
            seconds, outcome = cpu_seconds(run, EXAMPLES / f"{name}.cfg", options, **settings)
            assert outcome["validation.guard.alarms"] == 0
            least[guard] = min(least.get(guard, seconds), seconds)
        cost = least["true"] / least["false"] - 1
        print(f"{name}.cfg, {solver}, {steps} steps: {least['false']:.2f} s, {cost:+.0%} guarded")


def main():
    flips, clean = map(int, sys.argv[1:] or ["1000", "500"])
    with tempfile.TemporaryDirectory() as scratch:
        run = Program(Path(scratch), Path(scratch) / "cache")
        for (solver, tier, lane), count in sorted(try_flips(run, flips).items()):
            print(f"{solver} {tier}, lane {lane}: {count} of {count} flips healed", flush=True)
        try_clean_runs(run, clean)
        print(f"no alarm in {clean} clean runs", flush=True)
        print_costs(run)


if __name__ == "__main__":
    main()
