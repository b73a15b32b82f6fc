"""What a terminal, a batch system, a launcher or a limit does to the process."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from cases import CAVITY, SWIRL

SINGLE = "--policy single --devices cpu --tiers f32"
DENSE = {"solver": "fvm", "fvm__transform": "dense", "time__steps": 2}
STEP = {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}
SHELL = {**STEP, "SLURM_PROCID": "0", "SLURM_PTY_PORT": "1", "SLURM_TASK_PID": "1"}


def in_shell(run, preparation, redirection=""):
    run.launcher = ["sh", "-c", f'{preparation}; exec "$@" {redirection}', "sh"]


def start_endless(run, options):
    process = run.start(CAVITY, f"{options} --out cut --force --json", time__steps=10**9)
    while not (run.scratch / "cut/series.csv").exists() and process.poll() is None:
        time.sleep(0.01)
    return process


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU])
def test_a_request_to_stop_leaves_a_checkpoint(run, number):
    run.launcher = ["env", "--default-signal"]
    process = start_endless(run, SINGLE)
    process.send_signal(number)
    outcome = run.finish(process, expect=128 + number)
    assert outcome["status"] == "interrupted" and (outcome.folder / "checkpoint.h5").exists()


def test_nohup_is_respected_and_a_cpu_limit_gives_notice(run):
    in_shell(run, "trap '' HUP; ulimit -t 1000")
    process = start_endless(run, SINGLE)
    status = Path(f"/proc/{process.pid}/status").read_text()
    soft, hard = resource.prlimit(process.pid, resource.RLIMIT_CPU)
    process.terminate()
    run.finish(process, expect=128 + signal.SIGTERM)
    assert int(status.split("SigIgn:")[1].split()[0], 16) >> (signal.SIGHUP - 1) & 1
    assert 900 < soft < hard == 1000


def test_closed_streams_neither_fail_a_run_nor_reach_its_files(run):
    def files(name):
        return [
            (run.scratch / name / file).read_text() for file in ("series.csv", "case.resolved.cfg")
        ]

    run.text(CAVITY, f"{SINGLE} --out open")
    reader, writer = os.pipe()
    os.close(reader)
    words = run.command(CAVITY, f"{SINGLE} --out piped")
    options = {"cwd": run.scratch, "env": run.environment}
    subprocess.run(words, stdout=writer, stderr=writer, check=True, **options)
    os.close(writer)
    in_shell(run, ":", "<&- >&- 2>&-")
    run.text(CAVITY, f"{SINGLE} --out closed")
    assert files("closed") == files("piped") == files("open")
    assert json.loads((run.scratch / "closed/report.json").read_text())["status"] == "ok"

    in_shell(run, ":", ">/dev/full")
    assert "standard output" in run.text(CAVITY, f"plan {SINGLE}", expect=4).stderr


@pytest.mark.skipif("SANITIZED" in os.environ, reason="a sanitizer maps terabytes")
@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ("ulimit -v 500000", 0),
        ("ulimit -v 250000", 0),
        ("ulimit -d 150000", 0),
        ("ulimit -d 20000", 2),
        ("ulimit -s 64", 2),
        ("ulimit -v 900000; export OMP_STACKSIZE=1G", 0),
        ("ulimit -v 900000; ulimit -S -s 500000", 2),
    ],
)
def test_a_limit_on_memory_gives_a_run_or_a_refusal(run, limit, status):
    options = f"{SINGLE} --threads 2"
    size = {**DENSE, "domain__size": [1, 1], "domain__cells": [128, 128]}
    energy = run(SWIRL, options, **size)["results.kinetic_energy"] if status == 0 else None
    in_shell(run, limit)
    outcome = run(SWIRL, options, expect=status, **size)
    if status == 0:
        assert outcome["results.kinetic_energy"] == pytest.approx(energy, rel=1e-5)
    else:
        assert "ulimit" in outcome["error"]


@pytest.mark.skipif("SANITIZED" in os.environ, reason="a sanitizer maps terabytes")
def test_a_case_beyond_the_limit_is_refused_by_its_plan(run):
    in_shell(run, "ulimit -v 500000")
    assert "domain.cells" in run(CAVITY, f"plan {SINGLE}", 2, domain__cells=[6000, 6000])["error"]


@pytest.mark.parametrize("variable", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "cores"}])
def test_openmp_binding_leaves_a_run_its_cores(run, variable):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    run.launcher = ["taskset", "-c", ",".join(map(str, cpus))]
    threads = run(None, "devices")["devices.0.threads"]
    run.environment.update(variable)
    assert run(None, "devices")["devices.0.threads"] == threads

    process = start_endless(run, "--policy redundant --devices cpu:0,cpu:1")
    tasks = [int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir()]
    masks = [os.sched_getaffinity(task) for task in tasks if task != process.pid]
    process.terminate()
    run.finish(process, expect=128 + signal.SIGTERM)
    assert set().union(*masks) == set(cpus)


@pytest.mark.parametrize(
    ("variables", "policy"),
    [
        (STEP, "split"),
        ({**STEP, "PMI_RANK": "1", "PMI_SIZE": "2"}, "single"),
        (SHELL, "split"),
        (SHELL, "share"),
    ],
    ids=["sweep", "sweep with PMI", "shell", "share in a shell"],
)
def test_slurm_also_starts_independent_runs(run, variables, policy):
    run.environment.update(variables, SLURM_STEP_ID="0")
    outcome = run.text(CAVITY, f"--policy {policy}", lbm__collision="bgk", fluid__viscosity=0.002)
    assert "The results are in" in outcome.stdout and "warning" in outcome.stderr


@pytest.mark.parametrize(
    "variables",
    [STEP, {**STEP, "PMI_RANK": "0", "OMPI_MCA_pml": "absent"}],
    ids=["foreseen", "MPI exits"],
)
def test_mpi_that_cannot_start_gives_advice(run, variables):
    run.spread(2)
    run.launcher = []
    run.environment.update(variables, SLURM_PROCID="0", OMPI_MCA_ess_singleton_isolated="1")
    outcome = run(CAVITY, "--policy share", expect=4)
    assert "--mpi=pmix" in outcome.stderr and "not start" in outcome["error"]
