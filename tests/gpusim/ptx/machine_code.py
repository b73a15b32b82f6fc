"""Checks the kernels' PTX and machine code. They may have:

- no register spills, which cost memory traffic;
- no FP64 instruction in f16s, f32 or df64, since one can cost 64 others;
- no approximate or flush-to-zero arithmetic, which a CPU could not match;
- in an LBM step, one coalesced load and store for each population, and the budgets below;
- in the sparse D3Q19 step, at most 200 bytes for a cell in f32, as the mean of two steps.

usage: machine_code.py FATBIN...

Each NAME_TIER.fatbin has its NAME_TIER.ptx beside it. cuobjdump and nvdisasm are on the PATH.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from operands import bits, lay_out
from reader import Kernel, read_module

# CUDA's exp and log are made of approximate instructions, and this module is there to measure them.
INEXACT_MODULES = re.compile(r"probe_functions_")
INEXACT_FORM = re.compile(r".*\.(approx|ftz|full)\..*|(add|sub|mul|mad)(\.sat)?\.f(32|64)")
FP32_OPCODE = re.compile(r"F(ADD|MUL|FMA|SETP?|MNMX|CHK|RND)(32I)?\b|MUFU")
FP64_OPCODE = re.compile(r"D(ADD|MUL|FMA|SETP|MNMX)\b|.*\.F64|MUFU\.\w+64H")

BUDGET_ARCHITECTURES = {70, 86, 90}


@dataclass(frozen=True)
class Budget:
    value_bytes: int
    registers: int
    fp32: int | None = None
    fp64: int | None = None
    guard: int = 50  # instructions that it adds: a multiply-add for each 4 bytes moved, and a few


# All instructions of the same kernel without the guard's sums, on sm_70, sm_86 and sm_90.
UNGUARDED = {
    "f16s": {70: 320, 86: 323, 90: 352},
    "f32": {70: 244, 86: 246, 90: 275},
    "f64": {70: 246, 86: 249, 90: 280},
    "df64": {70: 1290, 86: 1294, 90: 1323},
}
BGK_BUDGETS = {
    "f16s": Budget(2, registers=80),
    "f32": Budget(4, registers=80),
    "f64": Budget(8, registers=128, fp64=160, guard=95),
    "df64": Budget(8, registers=168, fp32=2400, guard=95),
}
# These count the code for eddies and for a force field too, which most runs skip.
CUMULANT_BUDGETS = {
    "f16s": Budget(2, registers=64, fp32=440),
    "f32": Budget(4, registers=64, fp32=380),
    "f64": Budget(8, registers=96, fp64=400),
    "df64": Budget(8, registers=96, fp32=3300),
}


@dataclass(frozen=True)
class Step:
    """A kernel that has a budget."""

    module: str
    kernel: str
    populations: int
    budgets: dict[str, Budget]
    force_loads: int = 0


BGK = Step("lbm_d3q19", "step_bare", 19, BGK_BUDGETS)
CUMULANT = Step("lbm_d3q27", "step_cumulant", 27, CUMULANT_BUDGETS, force_loads=3)
STEPS = (BGK, CUMULANT)
SPARSE_MODULE, SPARSE_KERNEL, SPARSE_BYTES = "lbm_d3q19_f32", "step_bare_listed", 200


@dataclass(frozen=True)
class MachineCode:
    """One kernel for one architecture."""

    kernel: str
    architecture: int
    registers: int
    stack_bytes: int
    opcodes: list[str]

    def count(self, pattern: re.Pattern[str]) -> int:
        return sum(1 for opcode in self.opcodes if pattern.match(opcode))

    def total(self) -> int:
        return sum(1 for opcode in self.opcodes if opcode != "NOP")

    def accesses(self, *names: str) -> Counter[int]:
        """How many of these loads or stores there are of each size in bytes."""
        found = (opcode for opcode in self.opcodes if opcode.split(".")[0] in names)
        widths = (re.search(r"\.[US]?(8|16|64|128)\b", opcode) for opcode in found)
        return Counter(int(width[1]) // 8 if width else 4 for width in widths)

    def bytes_moved(self) -> int:
        return sum(self.accesses("LDG", "LD", "STG", "ST").elements())


Budgeted = dict[tuple[str, str, int], MachineCode]  # by kernel, tier and architecture


def functions(listing: str) -> Iterator[tuple[tuple[str, int], str]]:
    """What one of cuobjdump's listings says of each kernel on each architecture."""
    for section in listing.split("arch = sm_")[1:]:
        for name, text in re.findall(r"Function :? ?(\w+)(.*?)(?=Function |\Z)", section, re.S):
            yield (name, int(section.split()[0])), text


def read_machine_code(fatbin: Path) -> Iterator[MachineCode]:
    usage, sass = (
        dict(functions(subprocess.check_output(["cuobjdump", option, fatbin], text=True)))
        for option in ("-res-usage", "-sass")
    )
    for key in sorted(sass):
        resources = dict(re.findall(r"(\w+):(\d+)", usage[key]))
        opcodes = re.findall(r"/\*[0-9a-f]+\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)", sass[key])
        yield MachineCode(*key, int(resources["REG"]), int(resources["STACK"]), opcodes)


def stride_of(form: str, operands: list[str], strides: list[int | None]) -> int | None:
    """How a result changes from one thread to the next along x, or None if not evenly."""
    name, known = form.split(".")[0], [stride for stride in strides if stride is not None]
    if len(known) < len(strides):
        return None
    if not any(known) or name in ("mov", "cvt", "cvta", "add"):
        return sum(known)
    if name == "sub":
        return known[0] - known[1]
    if name == "mad" and not any(known[:2]):
        return known[2]
    if name in ("shl", "mul", "mad") and operands[1].isdigit():
        return known[0] * (2 ** int(operands[1]) if name == "shl" else int(operands[1])) + sum(
            known[2:]
        )
    return None


def scattered_accesses(kernel: Kernel) -> Iterator[str]:
    """Those in which neighbouring threads do not touch neighbouring values. For loop-free code."""
    strides: dict[str, int | None] = {"%tid.x": 1}
    for instruction in (each for block in kernel.blocks for each in block.instructions):
        form, operands = instruction.form, instruction.operands
        sources = [re.split(r"[]+]", operand.lstrip("["))[0] for operand in operands]
        if re.match(r"(ld|st)\.global", form):
            size = bits(form.split(".")[-1]) // 8 * (2 if ".v2" in form else 1)
            if strides.get(sources[form.startswith("ld")], 0) != size:
                yield instruction.text
        if operands and not form.startswith("st"):
            stride = stride_of(form, operands[1:], [strides.get(name, 0) for name in sources[1:]])
            strides.update(dict.fromkeys(re.findall(r"%\w+", operands[0]), stride))


def check_ptx(module: str, kernel: Kernel) -> Iterator[str]:
    forms = {each.form for block in kernel.blocks for each in block.instructions}
    inexact = sorted(form for form in forms if INEXACT_FORM.fullmatch(form))
    if inexact and not INEXACT_MODULES.match(module):
        yield f"arithmetic that a CPU cannot reproduce: {', '.join(inexact)}"


def check_machine_code(code: MachineCode, kernel: Kernel, tier: str) -> Iterator[str]:
    _, arrays = lay_out(kernel.local_arrays)
    if code.stack_bytes > arrays + -arrays % 16:
        yield f"spills: {code.stack_bytes} bytes of stack for {arrays} of local arrays"
    if tier in ("f32", "df64", "f16s") and code.count(FP64_OPCODE):
        yield f"{code.count(FP64_OPCODE)} FP64 instructions"


def check_step(code: MachineCode, kernel: Kernel, tier: str, step: Step) -> Iterator[str]:
    budget = step.budgets[tier]
    unguarded = (UNGUARDED[tier] if step is BGK else {}).get(code.architecture, code.total())
    for what, used, limit in (
        ("registers", code.registers, budget.registers),
        ("FP32 instructions", code.count(FP32_OPCODE), budget.fp32),
        ("FP64 instructions", code.count(FP64_OPCODE), budget.fp64),
        ("instructions for the guard", code.total() - unguarded, budget.guard),
        ("bytes of stack", code.stack_bytes, 0),
    ):
        if limit is not None and used > limit:
            yield f"{used} {what}, over the limit of {limit}"
    populations = Counter({budget.value_bytes: step.populations})
    wanted = populations + Counter({max(budget.value_bytes, 4): step.force_loads})
    loads, stores = code.accesses("LDG", "LD"), code.accesses("STG", "ST")
    if loads not in (wanted, wanted + Counter({1: 1})) or stores != populations:
        yield f"not one load and store a population: by size, {dict(loads)} and {dict(stores)}"
    for access in scattered_accesses(kernel):
        yield f"not coalesced: {access}"


def check_sparse_step(code: MachineCode) -> Iterator[str]:
    """Only every other step reads the list, which has an entry for each moving population."""
    mean = code.bytes_moved() - (BGK.populations - 1) * 4 / 2
    if mean > SPARSE_BYTES:
        yield f"{mean:g} bytes in the mean step, over the limit of {SPARSE_BYTES}"
    if code.stack_bytes:
        yield f"{code.stack_bytes} bytes of stack"


def check_module(fatbin: Path, budgeted: Budgeted) -> Iterator[str]:
    module = fatbin.stem
    tier = "f64_precise" if module.endswith("_precise") else module.split("_")[-1]
    kernels = {k.name: k for k in read_module(fatbin.with_suffix(".ptx").read_text()).kernels}
    codes = list(read_machine_code(fatbin))
    if {code.kernel for code in codes if code.opcodes} != set(kernels):
        yield f"{module}: cuobjdump does not list every kernel's machine code"
    for name, kernel in kernels.items():
        yield from (f"{module}/{name}: {problem}" for problem in check_ptx(module, kernel))
    for code in codes:
        problems = list(check_machine_code(code, kernels[code.kernel], tier))
        for step in (step for step in STEPS if tier in step.budgets):
            if (module, code.kernel) == (f"{step.module}_{tier}", step.kernel):
                problems += check_step(code, kernels[code.kernel], tier, step)
                budgeted[step.kernel, tier, code.architecture] = code
        if (module, code.kernel) == (SPARSE_MODULE, SPARSE_KERNEL):
            problems += check_sparse_step(code)
            budgeted[code.kernel, tier, code.architecture] = code
        yield from (f"{module}/{code.kernel}, sm_{code.architecture}: {p}" for p in problems)


def print_table(budgeted: Budgeted) -> None:
    print("For a cell:\nkernel           tier  code   registers  FP32  FP64   all  bytes")
    for (kernel, tier, architecture), code in sorted(budgeted.items()):
        moved = code.bytes_moved()
        print(
            f"{kernel:16} {tier:5} sm_{architecture} {code.registers:10} "
            f"{code.count(FP32_OPCODE):5} {code.count(FP64_OPCODE):5} {code.total():5} {moved:6}"
        )


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    budgeted: Budgeted = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        modules = pool.map(lambda path: list(check_module(Path(path), budgeted)), sys.argv[1:])
        problems = [problem for module in modules for problem in module]
    problems += [
        f"{step.module}_{tier}/{step.kernel}: no machine code for sm_{architecture}"
        for step in STEPS
        for tier in step.budgets
        for architecture in sorted(BUDGET_ARCHITECTURES)
        if (step.kernel, tier, architecture) not in budgeted
    ]
    if all(kernel != SPARSE_KERNEL for kernel, _, _ in budgeted):
        problems.append(f"{SPARSE_MODULE}/{SPARSE_KERNEL}: no machine code")
    print_table(budgeted)
    if problems:
        sys.exit("\n".join(problems))
    print(f"All kernels of {len(sys.argv) - 1} modules pass.")


if __name__ == "__main__":
    main()
