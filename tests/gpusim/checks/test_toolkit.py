"""What meson/cuda makes of other toolkits and cards. Scripts play nvcc and nvidia-smi."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

NVCC = """
case "$*" in
--version) echo "Cuda compilation tools, release {release}, V{release}.1" ;;
--list-gpu-code) printf 'sm_%s\\n' {codes} ;;
{compiles} | *--dryrun*) ;;
*) echo "unsupported GNU version" >&2; exit 1 ;;
esac
"""
CODES = {"11.4": "70 86", "12.9": "61 70 75 80 86 89 90", "13.0": "75 80 86 89 90"}


@pytest.fixture
def configure(tmp_path):
    """Returns Meson's exit status and what it printed."""
    shutil.copytree(Path(__file__).parents[3] / "meson/cuda", tmp_path / "cuda")
    shutil.copy(Path(__file__).parents[3] / "meson_options.txt", tmp_path)
    project = "project('trial', 'c')\ncompiler = meson.get_compiler('c')\nsubdir('cuda')\n"
    (tmp_path / "meson.build").write_text(project)
    tools = tmp_path / "bin"
    tools.mkdir()

    def run(release, *options, cards="", compiles="*"):
        nvcc = NVCC.format(release=release, codes=CODES[release], compiles=compiles)
        for name, text in {"nvcc": nvcc, "bin2c": "", "nvidia-smi": f"echo {cards}"}.items():
            (tools / name).write_text("#!/bin/sh\n" + text)
            (tools / name).chmod(0o755)
        result = subprocess.run(
            ["meson", "setup", "--backend=ninja", "build", *options],
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )
        return result.returncode, result.stdout

    return run


@pytest.mark.parametrize(
    "release, choice, cards, status, expected",
    [
        ("12.9", "present", "8.6 7.0 8.6 12.0", 0, "for sm_86, sm_70, PTX for sm_70"),
        ("13.0", "present", "7.0", 0, "Volta card (sm_70), which will go unused. Install CUDA 12"),
        ("13.0", "all", "", 0, "for sm_75, sm_80, sm_86, sm_90, PTX for sm_75"),
        ("13.0", "70,86", "", 1, "70 needs CUDA 12"),
        ("11.4", "present", "", 0, "no: this build is CPU-only"),
    ],
)
def test_architectures(configure, release, choice, cards, status, expected):
    result, output = configure(release, f"-Dgpu_architectures={choice}", cards=cards)
    assert result == status
    assert expected in output


def test_an_older_host_compiler_is_tried(configure):
    assert "machine code for sm_70" in configure("12.9", compiles="*g++-13*")[1]


def test_a_toolkit_that_cannot_compile_leaves_a_cpu_build(configure):
    status, output = configure("12.9", compiles="nothing")
    assert status == 0
    assert "This build is CPU-only" in output
    assert "unsupported GNU version" in output
