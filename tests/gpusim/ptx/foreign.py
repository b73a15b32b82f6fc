"""Turns a fatbin from orchestrate-build, whose PTX is not compressed, into a library to load.

usage: foreign.py FATBIN OUTPUT
"""

import re
import subprocess
import sys
from pathlib import Path

from reader import UnsupportedError, read_module
from translate import program

ROOT = Path(__file__).resolve().parents[3]
FLAGS = ["-O1", "-w", "-march=native", "-ffp-contract=off", "-fno-strict-aliasing"]


def main() -> None:
    fatbin, output = Path(sys.argv[1]).read_bytes(), Path(sys.argv[2])
    ptx = re.search(rb"\.version [^\0]*", fatbin)
    try:
        code = program("model", read_module(ptx[0].decode() if ptx else ""), fatbin)
    except UnsupportedError as error:
        sys.exit(f"gpusim: a model's kernel cannot be simulated: {error}")
    simulator = output.parent / "libcuda.so.1"
    command = ["cc", "-shared", "-fPIC", *FLAGS, "-DFOREIGN_PROGRAM", f"-I{ROOT}", "-xc", "-"]
    subprocess.run(
        [*command, "-xnone", simulator, "-lm", "-o", output], input=code.encode(), check=True
    )


if __name__ == "__main__":
    main()
