"""The commands that are recorded for a release. Its folder keeps them as they were then."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from observe import Scenario

HALVES = "--devices cpu:0,cpu:1"
EVERY = "--set validate.every=20"
CAVITY, WAKE, DUCT, SCAN = (f"in/cases/{name}.cfg" for name in ("cavity", "wake", "duct", "scan"))
MACHINE = "--machine in/examples/machines/rtx3090-titanv.json"
FVM = "--set solver=fvm"
SOLVERS = {"lbm": "", "fvm": FVM}

# Each with what would otherwise be left to the clock: the tiers, the windows or the devices.
POLICIES = {
    "auto": f"--policy auto --tiers f32,f64 {EVERY} --set validate.tile=0",
    "fast": f"--policy fast {EVERY} --set validate.tile=0",
    "split": f"--policy split {EVERY} --set validate.tile=0",
    "redundant": "--policy redundant",
    "single": "--policy single",
    "ensemble": "--policy ensemble --members 3",
    "share": f"--policy share {HALVES}",
}
SINGLE, SPLIT, REDUNDANT, SHARE = (
    POLICIES[name] for name in ("single", "split", "redundant", "share")
)

# Grids on which the larger examples are quick. A scan has only its own.
COARSE = {
    "cylinder": "[220,41]",
    "first": "[128,32]",
    "sphere-stl": "[32,16,16]",
    "taylor-green": "[16,16,16]",
}


def run(name: str, options: str) -> Scenario:
    return Scenario(name, " ".join(f"--out out {options}".split()))


def examples(folder: Path, steps: int, quick: bool) -> Iterator[Scenario]:
    """Every example under each policy and solver; if quick, FVM under only some."""
    for case in sorted(folder.glob("*.cfg")):
        is_large = quick and case.stem == "porous"
        count = 2 if is_large else steps
        short = f"--set time.steps={count} --set output.every={max(count // 4, 2)}"
        if quick:
            short += " --set output.checkpoint=0 --set output.fields=0"
            short += f" --set domain.cells={COARSE[case.stem]}" if case.stem in COARSE else ""
        short += f" in/examples/{case.name}"
        for name, policy in POLICIES.items():
            yield run(f"example/{case.stem}/lbm/{name}", f"{policy} {short}")
            everywhere = not quick or case.stem in ("cavity", "cylinder")
            if name != "share" and (everywhere or name == "single"):
                portable = f"{FVM} --set fvm.transform=portable"
                yield run(f"example/{case.stem}/fvm/{name}", f"{policy} {portable} {short}")
    for policy_file in sorted(folder.glob("experiments/*.cfg")):
        vary = "--vary mirror-x" if policy_file.stem == "mirror" else ""
        options = f"--policy in/examples/experiments/{policy_file.name} {vary}"
        yield run(f"example/{policy_file.stem}", f"{options} {WAKE}")


def checkpointed() -> Iterator[tuple[str, str]]:
    """The names and options of the runs that are stopped part of the way, and kept."""
    for solver, choice in SOLVERS.items():
        for tier in ("f16s", "f32", "df64", "f64", "f64-precise"):
            if (solver, tier) != ("fvm", "f16s"):
                yield f"{solver}-single-{tier}", f"{SINGLE} --tiers {tier} {choice} {CAVITY}"
        yield f"{solver}-3d", f"{SINGLE} --tiers f32 {choice} {DUCT}"
        yield f"{solver}-steady", f"{SINGLE} {choice} {SCAN}"
        yield f"{solver}-split", f"{SPLIT} {choice} {WAKE}"
        yield f"{solver}-redundant", f"{REDUNDANT} --tiers f32,f64 {choice} {WAKE}"
        yield f"{solver}-mirror", f"{REDUNDANT} --vary mirror-y {choice} {WAKE}"
        yield f"{solver}-ensemble", f"{POLICIES['ensemble']} --seed 5 {choice} {WAKE}"
    yield "lbm-fast", f"{POLICIES['fast']} {CAVITY}"
    yield "lbm-healed", f"{SPLIT} --inject step=30,cell=4:6,bit=20 {CAVITY}"
    yield "lbm-escalated", f"--policy in/cases/ladder.cfg {CAVITY}"
    yield "lbm-share", f"{SHARE} {WAKE}"
    yield "lbm-share-audited", f"{SHARE} --tiers f32 {EVERY} {CAVITY}"


def beginnings() -> Iterator[Scenario]:
    """They stop between samples, and within a window."""
    for name, options in checkpointed():
        steps = 57 if CAVITY in options or DUCT in options else 257
        fields = "" if name == "lbm-3d" else "--set output.fields=0"
        yield run(name, f"{options} {fields} --set time.steps={steps}")


def resumptions() -> Iterator[Scenario]:
    def resume(name: str, folder: str, options: str) -> Scenario:
        return replace(run(f"resume/{name}", f"--resume {options}"), folder=f"folders/{folder}")

    for name, options in checkpointed():
        yield resume(name, name, options.replace("--inject step=30,cell=4:6,bit=20", ""))
    yield resume("finished", "lbm-split", f"{SPLIT} --set time.steps=257 {WAKE}")
    yield resume("in-another-tier", "lbm-single-f32", f"{SINGLE} --tiers df64 {CAVITY}")
    yield resume("in-another-mode", "lbm-share", f"{REDUNDANT} {WAKE}")
    yield resume("later-averages", "fvm-split", f"{SPLIT} {FVM} --set output.average_from=3 {WAKE}")
    yield resume("another-case", "lbm-split", f"{SPLIT} --set fluid.viscosity=0.2 {WAKE}")
    for name in ("lbm-split", "fvm-3d", "fvm-redundant", "lbm-escalated", "lbm-share-audited"):
        folder = f"in/folders/{name}"
        devices = HALVES if "share" in name else ""
        options = f"--policy {folder}/policy.resolved.cfg {devices} {folder}/case.resolved.cfg"
        yield run(f"resolved/{name}", options)


def verdicts() -> Iterator[Scenario]:
    flip = "--inject step=37,cell=4:6,bit=20"
    for solver, choice in SOLVERS.items():
        for name, options in {
            "healed": f"{SPLIT} {flip}",
            "healed-validator": f"{SPLIT} --inject step=37,lane=1,cell=4:6,bit=44",
            "stopped": f"{SPLIT} {flip} --set validate.on_failure=stop",
            "escalated": "--policy in/cases/ladder.cfg",
            "no-tier-left": f"{SPLIT} --tiers f32 --set validate.tolerance=1e-9",
            "identical": f"{REDUNDANT} --tiers f32,f32",
            "fault": f"{REDUNDANT} --tiers f32,f32 {flip}",
            "fault-between-tiers": f"{REDUNDANT} {flip}",
        }.items():
            yield run(f"verdict/{solver}/{name}", f"{options} {choice} {CAVITY}")
    drift = "--set validate.tolerance=1e-5 --set validate.max_drift=1e-10"
    yield run("verdict/drift", f"--policy in/cases/ladder.cfg {drift} {CAVITY}")
    yield run("verdict/unseen-flip", f"{SPLIT} --set validate.every=80 {flip} {CAVITY}")
    tiles = "--set validate.window=2 --set validate.every=4 --set validate.tile=4"
    yield run("verdict/tiles", f"--tiers f32,f64 {tiles} --set time.steps=60 {WAKE}")
    yield run("verdict/healed-slab", f"{SHARE} --tiers f32 {EVERY} {flip} {CAVITY}")
    chaos = "--set domain.cells=[48,48] --set time.end=400 --set output.every=1000"
    yield run("verdict/chaotic", f"{REDUNDANT} --tiers f32,f64 {chaos} in/examples/kolmogorov.cfg")
    for name in ("single", "auto", "redundant", "ensemble", "share"):
        yield run(f"verdict/unstable/{name}", f"{POLICIES[name]} in/cases/doomed.cfg")
    endless = f"--set time.steps=1000000000 --set output.fields=0 {CAVITY}"
    for number, policy in (("SIGINT", SPLIT), ("SIGTERM", SINGLE)):
        stopped = run(f"verdict/{number}", f"{policy} --set output.checkpoint=200 {endless}")
        yield replace(stopped, promise="keys", signal=number)
    timed = run("verdict/max-time", f"{SINGLE} --max-time 0:00:01 {endless}")
    yield replace(timed, promise="keys")


def settings() -> Iterator[Scenario]:
    for name, options in {
        "bgk": "--set lbm.collision=bgk",
        "les": "--set lbm.collision=regularized --set lbm.smagorinsky=0.1",
        "magic": "--set lbm.magic=0.25 --set lbm.tau=0.7",
        "implicit": f"{FVM} --set fvm.diffusion=implicit --set fvm.cfl=0.3",
        "files": "--set output.fields=40 --set output.checkpoint=30",
        "json": "--json --threads 1 --devices cpu",
        "quiet": "--quiet",
    }.items():
        yield run(f"setting/{name}", f"{SINGLE} {options} {DUCT}")
    for transform in ("fft", "dense"):
        options = f"{SPLIT} {FVM} --set fvm.transform={transform} {DUCT}"
        yield replace(run(f"setting/{transform}", options), promise="rounding")
    yield replace(run("setting/force", f"--force {SINGLE} {CAVITY}"), folder="folders/lbm-split")
    yield replace(run("setting/defaults", CAVITY), promise="keys")


def encodings() -> dict[str, bytes]:
    """One case as editors and word processors save it. The body's name shows how it was decoded."""
    text = (
        "# Café\nDomain : { size = (1, 1.), cells = [0x8, 8L,] }\n"
        "fluid = { viscosity = 5d-2; density = 1; force = [“x² × 2”, –.5] } // forced\n"
        "boundaries = { x = Wall; y = 'slip' }; /* closed */ reference = { velocity\u00a0= 1 }\n"
        'bodies = ({ name = "Stäbchen €Š"; shape = box; min = [.2, .2]; max = [.5, .6] })\n'
        "time = { steps = 1e1 }; output = { every = 5; fields = 0; checkpoint = 0 }"
    )
    files = {name: text.encode(name) for name in ("utf-8", "utf-8-sig", "cp1252")}
    for order in ("utf-16-le", "utf-16-be"):
        files[order] = text.encode(order)
        files[f"{order}-marked"] = ("\ufeff" + text.replace("€", "\U0001d70b")).encode(order)
    files["crlf"] = text.replace("\n", "\r\n").encode()
    files["cr"] = text.replace("\n", "\r").encode()
    files["cp1252-unassigned"] = b"# \x81\x8d\x8f\x90\x9d\n" + files["cp1252"]
    files["utf-16-cut-short"] = files["utf-16-le-marked"][:-1]
    files["utf-32"] = text.encode("utf-32")
    return files


def refusals() -> Iterator[Scenario]:
    for name, options in {
        "no-case": "",
        "absent-case": "absent.cfg",
        "unknown-option": f"--colour {CAVITY}",
        "option-out-of-place": f"{MACHINE} {CAVITY}",
        "unknown-key": f"--set fluid.viscocity=1 {CAVITY}",
        "bad-value": f"--set fluid.viscosity=-1 {CAVITY}",
        "unknown-policy": f"--policy absent {CAVITY}",
        "unknown-device": f"--devices cuda:7 {CAVITY}",
        "bad-drill": f"--inject step=1 {CAVITY}",
        "too-large": f"--set domain.cells=[1000000,1000000] {CAVITY}",
        "fvm-shared": f"{SHARE} {FVM} {CAVITY}",
        "fvm-in-halves": f"--tiers f16s {FVM} {CAVITY}",
    }.items():
        yield run(f"refusal/{name}", f"--json {options}")
    yield replace(run("refusal/folder-in-use", f"--json {CAVITY}"), folder="folders/lbm-fast")


def commands() -> Iterator[Scenario]:
    for name in POLICIES:
        yield Scenario(f"plan/{name}", f"plan --json --policy {name} {MACHINE} {WAKE}")
    yield Scenario("plan/fvm", f"plan --json {FVM} {MACHINE} in/examples/taylor-green.cfg")
    for name, edge in (("large", 16000), ("too-large", 100000)):
        grid = f"--set domain.cells=[{edge},{edge}] in/examples/cavity.cfg"
        yield Scenario(f"plan/{name}", f"plan --json {MACHINE} {grid}")
    flags = "--out out --force --max-time 1:00:00 --vary mirror-x"
    yield Scenario("plan/here", f"plan --json {REDUNDANT} {flags} {WAKE}")
    yield Scenario("plan/text", f"plan {MACHINE} {WAKE}")
    workloads = "--policy in/examples/policies/workloads.cfg"
    yield Scenario("routes/example", f"routes --json {workloads} {MACHINE}")
    yield Scenario("routes/recorded", "routes --json --machine in/machine.json")
    yield Scenario("plan/recorded", f"plan --json {SPLIT} --machine in/machine.json {WAKE}")
    yield Scenario("devices/example", f"devices --json {MACHINE}")
    for name, command in {
        "help": "--help",
        "h": "-h",
        "version": "--version",
        "devices": "devices --json --recalibrate",
        "routes": "routes --json",
        "bench-throttle": "bench throttle --json",
        "bench-link": "bench link --json",
        "bench-gemm": "bench gemm --json",
        "bench-solver": f"bench solver --json --tiers f32 {CAVITY}",
        "audit": "audit --json",
        "selftest": "selftest --json",
    }.items():
        yield Scenario(f"command/{name}", command, promise="keys")


def on_cards() -> Iterator[Scenario]:
    cards, pair = "rtx3090,titanv", "--devices cuda:0,cuda:1"
    host = "--set link.transport=host"
    yield replace(run("cards/split", f"{SPLIT} {host} {CAVITY}"), cards=cards)
    lost = run("cards/lost", f"--tiers f32,f64 {pair} {EVERY} {host} {CAVITY}")
    yield replace(lost, promise="keys", cards=cards, faults="0:error:kernel=lbm*step:after=70")
    yield Scenario("cards/devices", "devices --json", promise="keys", cards=cards)


def everything(inputs: Path) -> Iterator[Scenario]:
    yield from examples(inputs / "examples", steps=24, quick=True)
    yield from resumptions()
    yield from verdicts()
    yield from settings()
    for name in encodings():
        yield run(f"encoding/{name}", f"{SINGLE} in/encodings/{name}.cfg")
    yield from refusals()
    yield from commands()
    yield from on_cards()
