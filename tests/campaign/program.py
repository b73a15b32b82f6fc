"""Runs the program with faults.c in it, and acts while that has it stopped."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DEADLINE = 300  # seconds, after which a run has hung


@dataclass(frozen=True)
class Ending:
    status: int  # negative for a signal that ended it
    stderr: str


@dataclass(frozen=True)
class Program:
    build: Path
    cache: Path

    @property
    def simulator(self) -> Path:
        return self.build / "tests/gpusim"

    def environment(self, variables: dict[str, str]) -> dict[str, str]:
        """A machine's real cards take no part. Idle threads sleep, and hwloc reads no PCI bus."""
        environment = {
            **os.environ,
            "XDG_CACHE_HOME": str(self.cache),
            "CUDA_VISIBLE_DEVICES": "",
            "LD_PRELOAD": str(self.build / "tests/campaign/faults.so"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_WAIT_POLICY": "passive",
            "HWLOC_PLUGINS_PATH": "",
            "HWLOC_COMPONENTS": "-linux:pci,-linux:io",
            **variables,
        }
        if "GPUSIM_FAULTS" in variables:
            del environment["CUDA_VISIBLE_DEVICES"]
            environment.update(LD_LIBRARY_PATH=str(self.simulator), GPUSIM_CARDS="rtx3090,titanv")
        return environment

    def run(
        self,
        place: Path,
        options: str,
        variables: dict[str, str] | None = None,
        on_pause: Callable[[int], None] | None = None,
    ) -> Ending:
        """`on_pause` gets the process's id, at its first pause."""
        with subprocess.Popen(
            [str(self.build / "orchestrate"), *options.split()],
            cwd=place,
            env=self.environment(variables or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            watchdog = threading.Timer(DEADLINE, process.kill)
            watchdog.start()
            try:
                changes = os.WEXITED | os.WSTOPPED | os.WNOWAIT
                while (change := os.waitid(os.P_PID, process.pid, changes)) and (
                    change.si_code == os.CLD_STOPPED
                ):
                    if on_pause:
                        on_pause(process.pid)
                    on_pause = None
                    os.kill(process.pid, signal.SIGCONT)
                assert not watchdog.finished.is_set(), "it hung"
                stderr = process.communicate()[1]
            finally:
                watchdog.cancel()
                process.kill()
        return Ending(process.returncode, stderr)
