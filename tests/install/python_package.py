"""Uses the Python package as this interpreter has it installed. With --self-contained, it must load
none of its C libraries from the machine."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import orchestrate

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SCRIPTS = Path(sys.executable).parent
ON_ANY_LINUX = r"(ld-linux-x86-64|lib(c|m|dl|rt|pthread|util|resolv|z|gcc_s|stdc\+\+))\.so.*"


def output(*command: str | Path) -> str:
    variables = {"PATH": f"{SCRIPTS}:/usr/bin:/bin", "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"]}
    return subprocess.check_output(command, env=variables, text=True)


def number_after(words: str, text: str) -> float:
    return float(re.findall(words + r" ([\d.]+)", text)[0])


def loaded_libraries() -> set[str]:
    return set(re.findall(r"/\S+\.so\S*", Path("/proc/self/maps").read_text()))


def check_examples() -> None:
    printed = output(sys.executable, EXAMPLES / "python/lorenz.py")
    assert "Chaotic" in printed and abs(number_after("growth:", printed) / 0.906 - 1) < 0.25
    assert output(sys.executable, EXAMPLES / "python/sweep.py").count("Validated") == 3
    if importlib.util.find_spec("jax"):
        printed = output(sys.executable, EXAMPLES / "python/tf32.py")
        assert printed.count("the verdict is rounding") == 2, printed
        assert (
            number_after("FP32: u has", printed) > 5 > 4 > number_after("CPU: u has", printed) > 2
        )
    heat = Path(shutil.copytree(EXAMPLES / "heat", "heat", dirs_exist_ok=True))
    output("env", "NVCC=", "orchestrate-build", "-o", "heat.so", *heat.glob("*.c"))
    assert "Validated" in output("orchestrate", "--model", "heat.so", heat / "heat.cfg")
    report = orchestrate.run(heat / "heat.cfg", model="heat.so", policy="split")
    assert report["validation"]["shadow"]["digits"] > 12


def check_libraries() -> None:
    native = Path(orchestrate.__file__).parent / "native"
    needed = re.findall(
        r"=> (\S+)", output("ldd", *native.glob("lib*/*"), native / "bin/orchestrate")
    )
    products = {path for path in loaded_libraries() if "blas" in path or "hwloc" in path}
    outside = {path for path in {*needed, *products} if not path.startswith(sys.prefix)}
    assert [path for path in outside if not re.fullmatch(ON_ANY_LINUX, Path(path).name)] == []


def main() -> None:
    report = orchestrate.run(EXAMPLES / "cavity.cfg", policy="split", steps=200)
    assert report["verdict"]["headline"] == "Validated"
    assert report.fields()["velocity"].shape == (64, 64, 3)
    assert np.array_equal(orchestrate.matmul(np.eye(3), np.ones((3, 2))), np.ones((3, 2)))
    assert (Path(orchestrate.__file__).parent / "py.typed").exists()
    check_examples()
    if "--self-contained" in sys.argv:
        check_libraries()


if __name__ == "__main__":
    main()
