"""Turns a kernel's registers, literals and addresses into C."""

import re
import struct

from reader import Kernel, UnsupportedError, Variable, number

SPECIAL_REGISTER = re.compile(r"%(tid|ntid|ctaid|nctaid)\.([xyz])")
REGISTER_TYPES = {"pred": "bool", "f32": "float", "f64": "double"}


def bits(kind: str) -> int:
    """The width of a PTX type such as "s32"."""
    return 1 if kind == "pred" else int(kind[1:])


def is_float(kind: str) -> bool:
    return kind in ("f32", "f64")


def c_type(kind: str) -> str:
    return REGISTER_TYPES.get(kind) or f"{'' if kind[0] == 's' else 'u'}int{bits(kind)}_t"


def identifier(name: str) -> str:
    return name.replace("%", "_").replace("$", "_")


def reinterpret(value: str, source: str, target: str) -> str:
    """The same bits as another type. Integers are cut or extended, as loads and stores do."""
    if c_type(source) == c_type(target):
        return value
    if is_float(source):
        value = f"bits_of_{source}({value})"
    return f"{target}_of_bits({value})" if is_float(target) else f"({c_type(target)})({value})"


def literal(text: str, kind: str) -> str:
    value = number(text)
    if not is_float(kind):
        return f"({c_type(kind)}){value % 2**64}ULL"
    code, suffix = ("<f", "F") if kind == "f32" else ("<d", "")
    spelled = float(struct.unpack(code, value.to_bytes(bits(kind) // 8, "little"))[0]).hex()
    return f"({spelled}{suffix})" if "x" in spelled else f"{kind}_of_bits({value}ULL)"


def lay_out(variables: list[Variable]) -> tuple[dict[str, int], int]:
    """Each variable's offset, and the size of them all."""
    offsets, end = {}, 0
    for variable in variables:
        offsets[variable.name] = end + -end % variable.alignment
        end = offsets[variable.name] + variable.size
    return offsets, end


class Scope:
    """The names that one kernel can use."""

    def __init__(self, kernel: Kernel, tables: list[Variable]) -> None:
        self.register_types = kernel.register_types
        self.used: dict[str, str] = {}
        self.parameters, self.parameter_bytes = lay_out(kernel.parameters)
        local_arrays, self.local_bytes = lay_out(kernel.local_arrays)
        self.addresses = (
            {table.name: f"TABLE_ADDRESS({index})" for index, table in enumerate(tables)}
            | {name: f"(PARAMETER_ADDRESS + {at})" for name, at in self.parameters.items()}
            | {name: f"(LOCAL_ADDRESS + {at})" for name, at in local_arrays.items()}
        )

    def register(self, name: str) -> str | None:
        """The type of the register's C variable, or None if there is no such register."""
        kind = self.register_types.get(name) or self.register_types.get(name.rstrip("0123456789"))
        if kind:
            self.used[name] = kind if kind in REGISTER_TYPES else f"b{bits(kind)}"
        return self.used.get(name)

    def read(self, operand: str, kind: str) -> str:
        if operand.startswith("!"):
            return "!" + self.read(operand[1:], kind)
        if declared := self.register(operand):
            return reinterpret(identifier(operand), declared, kind)
        if operand in self.addresses:
            return self.addresses[operand]
        if special := SPECIAL_REGISTER.fullmatch(operand):
            return f"({c_type(kind)})thread->{special[1]}[{'xyz'.index(special[2])}]"
        return literal(operand, kind)

    def write(self, operand: str, kind: str, value: str) -> str:
        if operand == "_":
            return ""
        declared = self.register(operand)
        if not declared:
            raise UnsupportedError(f"unknown register '{operand}'")
        value = value if is_float(kind) else f"({c_type(kind)})({value})"
        return f"{identifier(operand)} = {reinterpret(value, kind, declared)};"

    def address(self, operand: str) -> str:
        base, _, offset = operand.strip("[]").partition("+")
        return f"{self.read(base, 'b64')} + {offset or 0}"

    def parameter_offset(self, operand: str) -> int | None:
        """Where an address lies in the parameters, if that is known without running the kernel."""
        base, _, offset = operand.strip("[]").partition("+")
        return self.parameters[base] + int(offset or 0) if base in self.parameters else None

    def declarations(self) -> list[str]:
        return [f"{c_type(kind)} {identifier(name)};" for name, kind in self.used.items()]
