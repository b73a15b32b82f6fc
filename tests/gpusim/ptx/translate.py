"""Writes the C that runs a module's PTX on the host, as a struct program (program.h).

usage: translate.py NAME PTX FATBIN OUTPUT
"""

import sys
from collections import Counter
from pathlib import Path

import instructions
from operands import Scope, identifier
from reader import Block, Kernel, Module, UnsupportedError, read_module


def fingerprint(fatbin: bytes) -> int:
    """64-bit FNV-1a, as the driver stand-in computes it."""
    value = 0xCBF29CE484222325
    for byte in fatbin:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def block_cost(block: Block) -> str:
    total: Counter[str] = Counter()
    for instruction in block.instructions:
        total.update(instructions.cost(instruction))
    return "{" + ", ".join(f".{unit} = {count}" for unit, count in total.items()) + "}"


def kernel_function(kernel: Kernel, scope: Scope) -> list[str]:
    body = []
    for index, block in enumerate(kernel.blocks):
        if block.label:
            body.append(f"{identifier(block.label)}:;")
        if block.instructions:
            body.append(f"visits[{index}]++;")
        body += [instructions.translate(scope, each) for each in block.instructions]
    return [
        f"static void run_{kernel.name}(struct thread *thread)",
        "{",
        "const uint8_t *const parameters = thread->parameters;",
        "uint64_t *const visits = thread->visits;",
        "uint64_t address, word;",
        *scope.declarations(),
        *body,
        "}",
    ]


def kernel_description(kernel: Kernel, scope: Scope) -> str:
    parameters = [f"{{{scope.parameters[p.name]}, {p.size}}}" for p in kernel.parameters]
    return f"""{{
    .name = "{kernel.name}",
    .run = run_{kernel.name},
    .thread_limit = {kernel.thread_limit},
    .local_bytes = {scope.local_bytes},
    .parameter_bytes = {scope.parameter_bytes},
    .parameter_count = {len(parameters)},
    .parameters = (const struct parameter[]){{{", ".join(parameters)}}},
    .block_count = {len(kernel.blocks)},
    .block_costs = (const struct cost[]){{{", ".join(map(block_cost, kernel.blocks))}}},
}}"""


def program(name: str, module: Module, fatbin: bytes) -> str:
    lines = ['#include "tests/gpusim/ptx/arithmetic.h"']
    kernels = []
    for kernel in module.kernels:
        scope = Scope(kernel, module.tables)
        lines += kernel_function(kernel, scope)
        kernels.append(kernel_description(kernel, scope))
    tables = [
        f"{{(const uint8_t[{t.size}]){{{', '.join(map(str, t.contents))}}}, {t.size}}}"
        for t in module.tables
    ]
    lines.append(f"""static const struct program program = {{
    .name = "{name}",
    .fingerprint = {fingerprint(fatbin)}ULL,
    .table_count = {len(tables)},
    .tables = (const struct table[]){{{", ".join(tables)}}},
    .kernel_count = {len(kernels)},
    .kernels = (const struct kernel[]){{{", ".join(kernels)}}},
}};
REGISTER_PROGRAM(program);
""")
    return "\n".join(lines)


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    name, ptx, fatbin, output = sys.argv[1:]
    try:
        code = program(name, read_module(Path(ptx).read_text()), Path(fatbin).read_bytes())
    except UnsupportedError as error:
        sys.exit(f"{ptx}: {error}: teach it to {Path(__file__).parent}, or avoid it in the kernel")
    Path(output).write_text(code)


if __name__ == "__main__":
    main()
