"""Reads PTX into tables, kernels, blocks and instructions, without knowing what they mean."""

import re
from dataclasses import dataclass, field


class UnsupportedError(Exception):
    """PTX that the simulator could not run faithfully."""


@dataclass(frozen=True)
class Instruction:
    text: str
    guard: str  # "%p1", "!%p1" or ""
    form: str  # "ld.global.f32"
    operands: list[str]


@dataclass
class Block:
    """Instructions that run together or not at all."""

    label: str = ""
    instructions: list[Instruction] = field(default_factory=list)


@dataclass(frozen=True)
class Variable:
    name: str
    alignment: int
    size: int
    contents: bytes = b""


@dataclass
class Kernel:
    name: str
    parameters: list[Variable]
    thread_limit: int
    local_arrays: list[Variable] = field(default_factory=list)
    register_types: dict[str, str] = field(default_factory=dict)  # "%rd" stands for %rd0, %rd1...
    blocks: list[Block] = field(default_factory=lambda: [Block()])


@dataclass(frozen=True)
class Module:
    tables: list[Variable]
    kernels: list[Kernel]


ENTRY = re.compile(r"(?:\.visible\s+)?\.entry\s+(\S+?)\s*\((.*?)\)(.*?)^\{$(.*?)^\}$", re.S | re.M)
VARIABLE = re.compile(
    r"(?:\.visible\s+)?\.(?:global|const|local|param)\s+(?:\.align\s+(?P<alignment>\d+)\s+)?"
    r"\.[bsuf](?P<bits>\d+)\s+(?P<name>[\w$]+)(?:\[(?P<count>\d+)\])?"
    r"(?:\s*=\s*\{?(?P<values>[^}]*)\}?)?"
)
INSTRUCTION = re.compile(r"(?:@(\S+)\s+)?([a-z]\S*)\s*(.*)", re.S)
OPERAND = re.compile(r"\{[^}]*\}|[^,\s][^,]*")


def number(text: str) -> int:
    """An integer literal's value, or a floating-point literal's bits."""
    try:
        return int(text[2:], 16) if text[:2].lower() in ("0f", "0d") else int(text.rstrip("U"), 0)
    except ValueError:
        raise UnsupportedError(f"unknown operand '{text}'") from None


def read_variable(declaration: str) -> Variable:
    match = VARIABLE.fullmatch(declaration.strip())
    if not match:
        raise UnsupportedError(f"unknown declaration '{declaration.strip()[:80]}'")
    width = int(match["bits"]) // 8
    values = match["values"].split(",") if match["values"] else []
    contents = b"".join((number(v.strip()) % 256**width).to_bytes(width, "little") for v in values)
    size = width * int(match["count"] or 1)
    return Variable(match["name"], int(match["alignment"] or width), size, contents)


def read_statement(kernel: Kernel, statement: str) -> None:
    if statement.startswith(".reg"):
        kind, names = statement.removeprefix(".reg").split(None, 1)
        for name in names.split(","):
            kernel.register_types[name.split("<")[0].strip()] = kind[1:]
    elif statement.startswith(".local"):
        kernel.local_arrays.append(read_variable(statement))
    elif match := INSTRUCTION.fullmatch(statement):
        operands = [operand.strip() for operand in OPERAND.findall(match[3])]
        instruction = Instruction(" ".join(statement.split()), match[1] or "", match[2], operands)
        kernel.blocks[-1].instructions.append(instruction)
        if instruction.form.split(".")[0] in ("bra", "ret", "exit"):
            kernel.blocks.append(Block())
    elif statement and not statement.startswith(".pragma"):
        raise UnsupportedError(f"{kernel.name}: unknown statement '{statement}'")


def read_kernel(name: str, parameters: str, directives: str, body: str) -> Kernel:
    limit = re.search(r"\.maxntid\s+(\d+)(?:,\s*(\d+),\s*(\d+))?", directives)
    threads = int(limit[1]) * int(limit[2] or 1) * int(limit[3] or 1) if limit else 1024
    kernel = Kernel(name, [read_variable(p) for p in parameters.split(",") if p.strip()], threads)
    for statement in body.split(";"):
        # Scopes are flattened: nvcc opens one only for the temporaries of a single operation.
        statement = statement.lstrip("{} \t\n")
        while label := re.match(r"([\w$]+):[{}\s]*", statement):
            kernel.blocks.append(Block(label[1]))
            statement = statement[label.end() :]
        read_statement(kernel, statement.strip())
    return kernel


def read_module(text: str) -> Module:
    text = re.sub(r"//.*|^\s*\.(?:version|target|address_size|file|loc)\b.*", "", text, flags=re.M)
    kernels = [read_kernel(*match.groups()) for match in ENTRY.finditer(text)]
    tables = [read_variable(line) for line in ENTRY.sub("", text).split(";") if line.strip()]
    return Module(tables, kernels)
