"""Waits for a command of the library, with its progress and warnings, and with Ctrl-C."""

import math
import os
import queue
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from . import _structs
from ._errors import RunWarning

REDRAW_SECONDS, LOG_SECONDS = 0.2, 60.0


class Progress(NamedTuple):
    step: int
    steps: int
    mlups: float
    seconds_left: float
    error: float  # of the latest comparison; NaN before the first


class ProgressLine:
    """Redrawn in a terminal or a notebook, and otherwise printed once a minute."""

    def __init__(self) -> None:
        self.live = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self.due = time.monotonic() + (0 if self.live else LOG_SECONDS)
        self.width = 0

    def __call__(self, progress: Progress) -> None:
        if time.monotonic() < self.due:
            return
        line = f"step {progress.step} of {progress.steps}"
        if math.isfinite(progress.seconds_left):
            left = round(progress.seconds_left)
            line += f"  {left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"
        if not math.isnan(progress.error):
            line += f"  error {progress.error:.1e}"
        if self.live:
            print("\r" + line.ljust(self.width), end="", file=sys.stderr, flush=True)
            self.width = max(self.width, len(line))
        else:
            print(line, file=sys.stderr, flush=True)
            self.due += LOG_SECONDS

    def clear(self) -> None:
        if self.width:
            print("\r" + " " * self.width + "\r", end="", file=sys.stderr, flush=True)
        self.width = 0


class Watch:
    """The command runs on another thread, since only the caller's hears a signal, and only while
    it runs Python. Whatever is raised there stops the run with a checkpoint."""

    def __init__(self, progress: Callable[[Progress], object] | None, quiet: bool) -> None:
        self.line = ProgressLine()
        self.progress = progress or (None if quiet else self.line)
        self.quiet = quiet
        self.news: queue.SimpleQueue[Progress | str | None] = queue.SimpleQueue()
        self.due = 0.0
        self.stopping = self.ended = False
        self.interruption: BaseException | None = None
        self.on_progress = _structs.OnProgress(self._pass_progress)
        self.on_warning = _structs.OnWarning(lambda text, _: self.news.put(os.fsdecode(text)))

    def _pass_progress(self, progress: Any, _: object) -> bool:
        if self.progress and time.monotonic() >= self.due:
            self.due = time.monotonic() + REDRAW_SECONDS
            self.news.put(Progress(*(getattr(progress[0], name) for name in Progress._fields)))
        return not self.stopping

    def _follow(self) -> None:
        while not (self.ended and self.news.empty()):
            news = None
            with suppress(queue.Empty):  # a notebook's interrupt does not end a wait
                news = self.news.get(timeout=REDRAW_SECONDS)
            if self.stopping:
                continue
            if isinstance(news, str) and not self.quiet:
                self.line.clear()
                warnings.warn(news, RunWarning, stacklevel=5)
            elif isinstance(news, Progress) and self.progress:
                self.stopping = self.progress(news) is False

    def tell(self, text: str) -> None:
        print(f"orchestrate: {text}", file=sys.stderr)

    def wait_for(self, command: Callable[[], None]) -> None:
        """A second Ctrl-C does not wait for the checkpoint, which is then written meanwhile."""

        def work() -> None:
            try:
                command()
            finally:
                self.ended = True
                self.news.put(None)

        thread = threading.Thread(target=work, name="orchestrate", daemon=False)
        try:
            thread.start()
            self._follow()
        except BaseException as interruption:
            self.stopping, self.interruption = True, interruption
            if thread.ident is None:
                raise
            self._follow()
        finally:
            self.line.clear()
