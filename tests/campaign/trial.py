"""One trial: a case, a policy and a chain of events, and then a run that nothing disturbs."""

import random
import resource
import shutil
import signal
from collections import Counter
from collections.abc import Callable
from os import kill
from pathlib import Path

from folders import (
    LOCK,
    SUCCESSES,
    check_report,
    check_results,
    checkpoint_step,
    contents,
    report_of,
)
from program import Ending, Program

STEPS = 60
COMMON = f"""time = {{ steps = {STEPS}; }}; validate = {{ window = 10; every = 10; }};
output = {{ every = 5; probes = ([0.5, 0.5]); average_from = 0; profile = "y"; }};"""
CAVITY = """domain = { size = [1, 1]; cells = [12, 12]; }; fluid = { viscosity = 0.05; };
boundaries = { x = "wall"; y_min = "wall"; y_max = { type = "wall"; velocity = [1, 0]; }; };"""
WAKE = """domain = { size = [2, 1]; cells = [24, 12]; }; fluid = { viscosity = 0.05; density = 1; };
boundaries = { x_min = { type = "inlet"; velocity = [1, 0]; ramp = 0.2; }; x_max = "outlet";
  y = "wall"; }; reference = { velocity = 1; length = 0.4; };
bodies = ({ name = "rod"; shape = "cylinder"; center = [0.9, 0.47]; radius = 0.2; });"""
FVM = 'solver = "fvm"; fvm = { transform = "portable"; };'
CASES = {"cavity": CAVITY, "wake": WAKE, "fvm-cavity": CAVITY + FVM, "fvm-wake": WAKE + FVM}
OUTPUTS = (
    "",
    "--set output.checkpoint=15 --set output.fields=0",
    "--set output.checkpoint=20 --set output.fields=10",
)
# With one first tier, all of these but the ensemble give the same bits.
POLICIES = (
    "--policy single --tiers {}",
    "--policy split --tiers {},f64",
    "--policy auto --tiers {},f64 --set validate.snapshot_memory=0",
    "--policy redundant --tiers {},f64",
    "--policy share --tiers {}",
)
FIRST_ONLY = (
    "--policy redundant --tiers {},f64 --vary mirror-y",
    "--policy ensemble --members 3 --seed 7 --tiers {}",
)
THEIRS = ("snapshot-of-mine.h5", "report.json.bak.part", "fields/step-000000010-copy2.vtkhdf")
STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGXCPU)


def holds_its_folder(process: int) -> bool:
    """Before that, it is no different from a run that starts later."""
    files = [str(link.readlink()) for link in Path(f"/proc/{process}/fd").iterdir()]
    return any(file.endswith(LOCK) for file in files)


class Trial:
    def __init__(self, program: Program, root: Path, name: str) -> None:
        self.program, self.root, self.random = program, root, random.Random(name)
        self.case = self.random.choice(list(CASES))
        self.tier = self.random.choice(("f32", "df64", "f64"))
        self.output = self.random.choice(OUTPUTS)
        self.policy = self.draw_policy(POLICIES + FIRST_ONLY)
        self.place = root / name
        self.folder = self.place / "out"
        self.deleted: set[str] = set()  # of the program's files
        self.untouchable: dict[Path, dict[str, bytes]] = {}  # other runs' folders
        self.theirs = set(THEIRS)  # the user's files in the folder
        self.allowed = {0}  # the statuses that may come of the present event
        self.must_keep: int | None = None  # the step of the last checkpoint
        self.just_deleted = ""  # during the present run
        self.log: list[str] = []
        self.tally: Counter[str] = Counter()

    def draw_policy(self, policies: tuple[str, ...]) -> str:
        possible = [text for text in policies if "share" not in text or "fvm" not in self.case]
        return self.random.choice(possible).format(self.tier)

    def begin(self) -> None:
        """Trials that draw the same settings share one uninterrupted run."""
        (self.folder / "fields").mkdir(parents=True)
        for name in THEIRS:
            (self.folder / name).write_text(name)
        (self.place / "case.cfg").write_text(CASES[self.case] + COMMON)
        self.whole = self.root / "".join(f"{self.case}{self.policy}{self.output}".split())
        if not self.whole.exists():
            command = f"{self.policy} {self.output} --out whole case.cfg"
            ending = self.program.run(self.place, command, {"FAULT_COUNTS": "whole/counts"})
            assert ending.status == 0, ending.stderr
            (self.place / "whole").rename(self.whole)
        self.operations, self.allocations = map(int, (self.whole / "counts").read_text().split())

    def draw_place(self, count: int) -> str:
        """Among so many calls of a whole run, of which a resumed one makes fewer."""
        left = 1 - 0.7 * (checkpoint_step(self.folder) or 0) / STEPS
        return str(self.random.randint(1, max(int(count * left), 1)))

    def attempt(
        self,
        options: str = "--resume",
        variables: dict[str, str] | None = None,
        on_pause: Callable[[int], None] | None = None,
        end: int = STEPS,
    ) -> None:
        if (
            not any(
                (self.folder / name).exists() for name in ("case.resolved.cfg", "checkpoint.h5")
            )
            and "case.resolved.cfg" in self.deleted
        ):
            options = options.replace("--resume", "--force")  # nothing says whose the results are
        can_recall = "--resume" in options and (self.folder / "policy.resolved.cfg").exists()
        recalls = can_recall and "--devices" not in options and self.random.random() < 0.5
        command = f"{'' if recalls else self.policy} {self.output} {options}"
        command += f" --set time.steps={end} --out {self.folder.name} case.cfg"
        before = None if "--force" in options else checkpoint_step(self.folder)
        self.must_keep, self.allowed = before, self.allowed | {0}
        self.log.append(f"{variables or ''} orchestrate {' '.join(command.split())}")
        ending = self.program.run(self.place, command, variables, on_pause)
        self.log.append(f"  status {ending.status}: {ending.stderr}")
        self.tally[f"runs ended with status {ending.status}"] += 1
        self.tally["runs went on in a new process"] += "in a new process" in ending.stderr
        self.judge(ending, before, end)
        self.allowed = {0}

    def judge(self, ending: Ending, before: int | None, end: int) -> None:
        assert ending.status in self.allowed, f"the status is not one of {self.allowed}"
        assert "/proc/" not in ending.stderr, "a message does not name the folder"
        if ending.status in (2, 4):
            assert ending.stderr.splitlines()[-1].startswith("orchestrate: "), "no message"
        if "go on with --resume --out" in ending.stderr:
            self.folder = Path(ending.stderr.partition("--resume --out ")[2].split()[0])
            self.theirs, self.must_keep = set(), 0
            self.deleted |= {name for name in contents(self.whole) if name.startswith("fields/")}
        after = checkpoint_step(self.folder)
        if self.must_keep is not None:
            assert after is not None and after >= self.must_keep, "the checkpoint is lost"
        check_report(self.folder, self.deleted)
        report = report_of(self.folder)
        if ending.status == 0 and "report.json" not in self.just_deleted:
            assert report and report["status"] in SUCCESSES, "no report of a success"
            assert (report["resumed_from"] or 0) >= (before or 0), "it did not resume"
            assert end < STEPS or report["state_hash"] == report_of(self.whole)["state_hash"]
        self.just_deleted = ""
        for name in self.theirs:
            assert (self.folder / name).read_text() == name, f"{name} was touched"
        for folder, held in self.untouchable.items():
            assert contents(folder) == held, f"{folder.name} was touched"

    def interrupt(self, action: Callable[[int], None]) -> None:
        options = "--force" if self.random.random() < 0.1 else "--resume"
        self.attempt(options, {"FAULT_PAUSE": self.draw_place(self.operations)}, action)

    def finish(self) -> None:
        self.attempt()
        check_results(self.folder, self.whole, self.deleted)

    # What is done while the run stands still.

    def send(self, process: int, number: signal.Signals) -> None:
        self.log.append(f"  {number.name}")
        self.allowed.add(-number if number == signal.SIGKILL else 128 + number)
        kill(process, number)

    def move_folder(self, process: int) -> None:
        """Another case then takes the old name."""
        if not holds_its_folder(process):
            return
        old = self.folder
        self.folder = old.rename(old.with_name(old.name + "-moved"))
        self.log.append(f"  moved to {self.folder.name}")
        other = f"--policy single --set time.steps=2 --set fluid.viscosity=0.04 --out {old.name}"
        assert self.program.run(self.place, f"{other} case.cfg").status == 0
        self.untouchable[old] = contents(old)
        self.start_rival(process)

    def start_rival(self, process: int) -> None:
        if holds_its_folder(process):
            rival = self.program.run(self.place, f"--force --out {self.folder.name} case.cfg")
            assert rival.status == 2 and "another run" in rival.stderr, f"a rival got in: {rival}"

    def delete_file(self, _: int = 0) -> None:
        names = {str(path.relative_to(self.folder)) for path in self.folder.rglob("*.*")}
        if names := names - self.theirs - {LOCK}:
            name = self.random.choice(sorted(names))
            self.log.append(f"  deleted {name}")
            (self.folder / name).unlink()
            self.just_deleted = name
            self.deleted.add(name.removesuffix(".part"))
            self.must_keep = None if name == "checkpoint.h5" else self.must_keep
            self.allowed |= {4} if name.endswith(".part") else set()

    def remove_folder(self, _: int) -> None:
        self.log.append("  removed the folder")
        self.deleted |= {"series.csv", "probes.csv", "bodies.csv", *contents(self.folder)}
        self.deleted.discard("case.resolved.cfg")
        shutil.rmtree(self.folder)
        self.theirs, self.must_keep, self.just_deleted = set(), None, "report.json"
        self.allowed.add(4)

    def fill_disk(self, process: int) -> None:
        limit = int(10 ** self.random.uniform(2, 4.7))
        self.log.append(f"  no file grows beyond {limit} bytes")
        resource.prlimit(process, resource.RLIMIT_FSIZE, (limit, limit))
        self.allowed.add(4)


def stop_on_a_signal(trial: Trial) -> None:
    trial.interrupt(lambda process: trial.send(process, trial.random.choice(STOPPING)))


def kill_outright(trial: Trial) -> None:
    trial.interrupt(lambda process: trial.send(process, signal.SIGKILL))


def move_the_folder(trial: Trial) -> None:
    trial.interrupt(trial.move_folder)


def remove_the_folder(trial: Trial) -> None:
    trial.interrupt(trial.remove_folder)


def delete_a_file(trial: Trial) -> None:
    if trial.random.random() < 0.5:
        trial.interrupt(trial.delete_file)
    else:
        trial.attempt(end=trial.random.randint(1, STEPS - 1))
        trial.delete_file()


def fill_the_disk(trial: Trial) -> None:
    trial.interrupt(trial.fill_disk)


def fail_an_allocation(trial: Trial) -> None:
    trial.allowed |= {2, 4}
    trial.attempt(variables={"FAULT_ALLOCATION": trial.draw_place(trial.allocations)})


def lose_a_card(trial: Trial) -> None:
    """Or both. Something else may happen between the two processes."""
    if not (trial.program.simulator / "libcuda.so.1").exists():
        return
    kernel = "fvm" if "fvm" in trial.case else "lbm*step"
    cards = trial.random.choice(("0", "1", "01"))
    faults = [f"{card}:error:kernel={kernel}:after={trial.random.randint(0, 90)}" for card in cards]
    devices = "cuda:0" if "single" in trial.policy else "cuda:0,cuda:1"
    trial.attempt(
        f"{trial.random.choice(('--resume', '--resume', '--force'))} --devices {devices}",
        {"GPUSIM_FAULTS": ",".join(faults), "FAULT_PAUSE": "exec"},
        trial.random.choice((trial.move_folder, trial.start_rival)),
    )


def resume_in_another_way(trial: Trial) -> None:
    trial.attempt(end=trial.random.randint(1, STEPS - 1))
    if "ensemble" not in trial.policy:
        trial.policy = trial.draw_policy(POLICIES)
    trial.attempt(
        f"--resume --threads {trial.random.randint(1, 3)}", end=trial.random.randint(1, STEPS)
    )


def resume_another_case(trial: Trial) -> None:
    trial.attempt(f"--resume --set output.checkpoint={trial.random.choice((0, 10))}", end=30)
    held = contents(trial.folder)
    options = f"--resume --set fluid.viscosity=0.04 --out {trial.folder.name} case.cfg"
    refusal = trial.program.run(trial.place, options)
    assert refusal.status == 2 and "another case" in refusal.stderr, refusal
    assert contents(trial.folder) == held, "a refusal changed the folder"


EVENTS = (
    stop_on_a_signal,
    kill_outright,
    move_the_folder,
    remove_the_folder,
    delete_a_file,
    fill_the_disk,
    fail_an_allocation,
    lose_a_card,
    resume_in_another_way,
    resume_another_case,
)
