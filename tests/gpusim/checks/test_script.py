"""scripts/gpusim, on the build in ORCHESTRATE_BUILD_DIR."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "scripts/gpusim"


def gpusim(*arguments):
    return subprocess.run([SCRIPT, *arguments], capture_output=True, text=True, cwd="/")


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["--cards", "rtx3080", "true"], "no card is called 'rtx3080'"),
        (["--cards=h100:memory=lots", "true"], "memory=64M"),
        (["--faults", "2:hang", "true"], "card's number"),
        (["--driver", "12.2", "true"], "12020"),
        (["--hide", "cudnn", "true"], "cannot hide 'cudnn'"),
        (["--cards"], "needs a value"),
        ([], "usage"),
    ],
)
def test_bad_options_are_refused(arguments, complaint):
    result = gpusim(*arguments)
    assert result.returncode == 2
    assert complaint in result.stderr


def test_a_grandchild_finds_the_cards_and_not_the_hidden_library():
    # Looks, rather than loads, since a sanitised library cannot be loaded into Python.
    look = 'IFS=:; for d in $LD_LIBRARY_PATH; do [ -e "$d/$0" ] && exec wc -c <"$d/$0"; done'
    command = f'echo "$GPUSIM_CARDS"; for name; do sh -c \'{look}\' "$name"; done; exit 7'
    names = ["libcuda.so.1", "libnccl.so.2"]
    result = gpusim("--cards", "h100", "--hide", "cufft,nccl", "sh", "-c", command, "sh", *names)
    cards, driver_bytes, nccl_bytes = result.stdout.split()
    assert (result.returncode, cards, nccl_bytes) == (7, "h100", "0")
    assert int(driver_bytes) > 0
