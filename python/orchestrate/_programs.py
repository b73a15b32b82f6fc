"""The commands that the package installs, which hand over to its own copies of the programs."""

import os
import sys
from typing import NoReturn

from ._library import PREFIX


def _become(name: str) -> NoReturn:
    program = str(PREFIX / "bin" / name)
    os.execv(program, [program, *sys.argv[1:]])


def orchestrate() -> NoReturn:
    _become("orchestrate")


def build() -> NoReturn:
    _become("orchestrate-build")
