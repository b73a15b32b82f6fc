"""qualify's verdicts on simulated cards, a few stages at a time. CI runs it whole."""

import html
import json
import os
import signal
import subprocess
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

BUILD = Path(os.environ["ORCHESTRATE_BUILD_DIR"])
PROGRAM = BUILD / "tests/qualify/orchestrate-qualify"
SIMULATOR = BUILD / "tests/gpusim"

needs_cards = pytest.mark.skipif(
    not (SIMULATOR / "libcuda.so.1").exists(), reason="this build has no CUDA"
)


@dataclass
class Outcome:
    status: int
    stdout: str
    page: str
    stages: dict

    def verdict(self, stage):
        return self.stages[stage]["verdict"]

    def findings(self, stage, verdict):
        found = self.stages[stage]["findings"]
        return [
            f"{each['subject']}: {each['text']}" for each in found if each["verdict"] == verdict
        ]


class Qualify:
    def __init__(self, scratch):
        self.folder = scratch / "a folder"
        self.tools = scratch / "tools"
        self.tools.mkdir()

    def install(self, name, script):
        (self.tools / name).write_text("#!/bin/sh\n" + script)
        (self.tools / name).chmod(0o755)

    def start(self, *options, faults="", visible="0"):
        environment = os.environ | {
            "PATH": f"{self.tools}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(SIMULATOR),
            "GPUSIM_CARDS": "rtx3090",
            "GPUSIM_FAULTS": faults,
            "CUDA_VISIBLE_DEVICES": visible,
        }
        # A sanitised build needs more than the usual limits; a later --seconds wins.
        command = [str(PROGRAM), "--quick", "--seconds", "250", *options, str(self.folder)]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    def finish(self, process):
        stdout = process.communicate(timeout=280)[0]
        (archive,) = self.folder.iterdir()
        assert stdout.splitlines()[-1] == str(archive)
        with tarfile.open(archive) as tar:
            files = {
                member.name.split("/", 1)[1]: file.read()
                for member in tar
                if (file := tar.extractfile(member))
            }
        assert not any(name.startswith("scratch") for name in files)
        stages = {stage["name"]: stage for stage in json.loads(files["qualify.json"])["stages"]}
        return Outcome(process.returncode, stdout, files["qualify.html"].decode(), stages)

    def __call__(self, *options, **settings):
        return self.finish(self.start(*options, **settings))


@pytest.fixture
def qualify(tmp_path):
    return Qualify(tmp_path)


@pytest.mark.parametrize(
    "arguments, status, complaint",
    [
        ([], 2, "name one FOLDER"),
        (["--only", "speed", "x"], 2, "no stage is called 'speed'"),
        (["--seconds", "soon", "x"], 2, "whole number"),
        (["/dev/null/x"], 4, "/dev/null"),
    ],
)
def test_bad_usage_is_refused(tmp_path, arguments, status, complaint):
    result = subprocess.run([PROGRAM, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == status
    assert complaint in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_limits_come_to_under_nine_minutes():
    lines = subprocess.check_output([PROGRAM, "--help"], text=True).split("seconds:\n")[1]
    shares = [int(line.split()[1]) for line in lines.splitlines()]
    assert len(shares) == 14
    assert sum(shares) + 15 < 540


def test_without_a_card_nothing_passes(qualify):
    outcome = qualify(visible="")
    assert outcome.status == 1
    assert "No usable NVIDIA card: 0 of 14 stages passed" in outcome.stdout
    assert "No usable NVIDIA card" in outcome.page
    assert {stage["verdict"] for stage in outcome.stages.values()} == {"failed", "not run"}


@needs_cards
def test_one_card_holds_both_lanes_and_the_target_is_stated(qualify):
    outcome = qualify("--only", "default,split,redundant,flip")
    assert outcome.status == 0, outcome.stdout
    assert "5 of 14 stages passed, 0 failed, 9 not run" in outcome.page
    assert "No fault was found, but the test was partial" in outcome.page
    assert "--devices cuda:0,cuda:0" in outcome.page
    assert "The target is 80%" in outcome.findings("default", "not judged")[0]


@needs_cards
def test_a_wrong_kernel_fails_only_its_own_hash(qualify):
    # The second spares the control sample, which is smaller, so only the results show it.
    faults = "0:zeros:kernel=lbm_d3q19_df64/step,0:zeros:kernel=d3q19_f16s/export_fields:over=999"
    outcome = qualify("--only", "hashes,throttle", faults=faults)
    assert outcome.status == 1
    assert "results differ" in outcome.findings("hashes", "failed")[0]
    assert {line.split(":")[1] for line in outcome.findings("hashes", "failed")} == {
        "0, lbm in f16s",
        "0, lbm in df64",
    }
    assert len(outcome.findings("hashes", "passed")) == 7
    assert outcome.verdict("throttle") == "passed"


@needs_cards
def test_a_card_that_cannot_reduce_passes_no_run(qualify):
    stages = ["default", "split"]
    outcome = qualify("--only", ",".join(stages), faults="0:zeros:kernel=reduce_")
    assert {outcome.verdict(stage) for stage in stages} == {"failed"}
    assert "Not fit to use" in outcome.page and "Not fit to use" in outcome.stdout


@needs_cards
def test_a_hung_stage_is_stopped_and_the_next_one_runs(qualify):
    qualify.install("compute-sanitizer", "echo '========= ERROR SUMMARY: 0 errors'")
    seconds = "60" if os.environ.get("SANITIZED") else "20"
    options = ["--only", "conformance,sanitizer", "--seconds", seconds]
    outcome = qualify(*options, faults="0:hang:kernel=visit")
    assert outcome.status == 1
    assert "time limit" in outcome.findings("conformance", "failed")[0]
    assert outcome.verdict("sanitizer") == "passed"


@needs_cards
@pytest.mark.parametrize(
    "script, shown",
    [
        ("echo '<script>&' >&2; exit 1", "<script>&"),
        ("echo 'terminated before the first instrumented call'", "no clean summary"),
    ],
)
def test_a_sanitizer_must_give_a_clean_summary(qualify, script, shown):
    qualify.install("compute-sanitizer", f'[ "$1" = --version ] && exit\n{script}')
    outcome = qualify("--only", "sanitizer")
    assert (outcome.status, outcome.verdict("sanitizer")) == (1, "failed")
    assert shown in html.unescape(outcome.page)
    assert "<script>" not in outcome.page


@needs_cards
def test_an_interruption_still_leaves_an_archive(qualify):
    started = qualify.tools / "started"
    qualify.install("compute-sanitizer", f"touch '{started}'; exec sleep 100")
    process = qualify.start("--only", "sanitizer")
    while not started.exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    outcome = qualify.finish(process)
    assert outcome.status == 128 + signal.SIGTERM
    assert "Interrupted" in outcome.page
    assert outcome.verdict("sanitizer") != "passed"
