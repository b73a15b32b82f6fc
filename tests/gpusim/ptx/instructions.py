"""What each PTX instruction does, in C, and what it costs a card. Helpers are in arithmetic.h."""

import re
from collections import Counter
from collections.abc import Callable

from operands import Scope, bits, c_type, identifier, is_float, reinterpret
from reader import Instruction, UnsupportedError

INTEGER = r"(?P<type>[bsu](?:16|32|64))"
FLOAT = r"(?P<type>f32|f64)"
ANY = r"(?P<type>[bsu](?:8|16|32|64)|f32|f64|pred)"

# The expression for each form. {a}, {b}... are the sources, {ua} is a as an unsigned 64-bit number,
# whose arithmetic wraps as a card's does, and {bits} is the type's width.
EXPRESSIONS = {
    rf"add(\.rn)?\.{FLOAT}": "{a} + {b}",
    rf"sub(\.rn)?\.{FLOAT}": "{a} - {b}",
    rf"mul(\.rn)?\.{FLOAT}": "{a} * {b}",
    rf"(fma|mad)\.rn\.{FLOAT}": "__builtin_fma{f}({a}, {b}, {c})",
    rf"fma\.r(?P<mode>[zmp])\.{FLOAT}": "directed_fma{f}('{mode}', {a}, {b}, {c})",
    rf"add\.r(?P<mode>[zmp])\.{FLOAT}": "directed_fma{f}('{mode}', {a}, 1, {b})",
    rf"div\.rn\.{FLOAT}": "{a} / {b}",
    rf"rcp\.rn\.{FLOAT}": "1 / {a}",
    rf"sqrt\.rn\.{FLOAT}": "__builtin_sqrt{f}({a})",
    rf"neg\.{FLOAT}": "-{a}",
    rf"abs\.{FLOAT}": "__builtin_fabs{f}({a})",
    rf"copysign\.{FLOAT}": "__builtin_copysign{f}({b}, {a})",
    rf"(?P<name>min|max)\.{FLOAT}": "(__typeof__({a}))ordered_{name}({a}, {b})",
    # These come with CUDA's exp and log. A card's last bits differ.
    rf"rcp\.approx(\.ftz)?\.{FLOAT}": "1 / {a}",
    r"ex2\.approx(\.ftz)?\.(?P<type>f32)": "__builtin_exp2f({a})",
    r"lg2\.approx(\.ftz)?\.(?P<type>f32)": "__builtin_log2f({a})",
    rf"add\.{INTEGER}": "{ua} + {ub}",
    rf"sub\.{INTEGER}": "{ua} - {ub}",
    rf"neg\.{INTEGER}": "-{ua}",
    rf"abs\.{INTEGER}": "{a} < 0 ? -{ua} : {ua}",
    rf"min\.{INTEGER}": "{a} < {b} ? {a} : {b}",
    rf"max\.{INTEGER}": "{a} > {b} ? {a} : {b}",
    rf"mul\.(lo|wide)\.{INTEGER}": "{ua} * {ub}",
    rf"mad\.(lo|wide)\.{INTEGER}": "{ua} * {ub} + {uc}",
    rf"mul\.hi\.{INTEGER}": "(unsigned __int128){a} * {b} >> {bits}",
    rf"mad\.hi\.{INTEGER}": "((unsigned __int128){a} * {b} >> {bits}) + {uc}",
    # nvcc may divide ahead of the test that guards the division, so 0 must not trap.
    rf"div\.{INTEGER}": "{b} == 0 ? -1 : {signed} && {b} == -1 ? -{ua} : (uint64_t)({a} / {b})",
    rf"rem\.{INTEGER}": "{b} == 0 ? -1 : {signed} && {b} == -1 ? 0 : {a} % {b}",
    rf"and\.{ANY}": "{a} & {b}",
    rf"or\.{ANY}": "{a} | {b}",
    rf"xor\.{ANY}": "{a} ^ {b}",
    r"not\.(?P<type>pred)": "!{a}",
    rf"not\.{INTEGER}": "~{a}",
    rf"shl\.{INTEGER}": "{b} < {bits} ? {ua} << {b} : 0",
    rf"shr\.{INTEGER}": "{b} < {bits} ? {a} >> {b} : -({a} < 0)",
    r"shf\.l\.wrap\.(?P<type>b32)": "({ub} << 32 | {a}) << ({c} & 31) >> 32",
    r"shf\.r\.wrap\.(?P<type>b32)": "({ub} << 32 | {a}) >> ({c} & 31)",
    rf"bfe\.{INTEGER}": "extract_field({ua}, {b}, {c}, {bits}, {signed})",
    rf"bfi\.{INTEGER}": "insert_field({ua}, {ub}, {c}, {d})",
    r"prmt\.(?P<type>b32)": "permute_bytes({a}, {b}, {c})",
    rf"popc\.{INTEGER}": "__builtin_popcountll({a})",
    rf"clz\.{INTEGER}": "{a} ? __builtin_clzll({a}) - (64 - {bits}) : {bits}",
    rf"brev\.{INTEGER}": "reverse_bits({a}) >> (64 - {bits})",
    rf"selp\.{ANY}": "{c} ? {a} : {b}",
    # Every state space has its own part of one address space, so there is nothing to convert.
    r"cvta(\.to)?\.(global|const|local|param)\.(?P<type>u64)": "{a}",
}

# The types of the operands, result first, where they differ from the instruction's ("").
OPERAND_TYPES = {
    "shl": ["", "", "u32"],
    "shr": ["", "", "u32"],
    "bfe": ["", "", "u32", "u32"],
    "bfi": ["", "", "", "u32", "u32"],
    "popc": ["u32", ""],
    "clz": ["u32", ""],
    "selp": ["", "", "", "pred"],
}

COMPARISONS = {
    "eq": "{a} == {b}",
    "ne": "({a} < {b} | {a} > {b})",
    "lt": "{a} < {b}",
    "le": "{a} <= {b}",
    "gt": "{a} > {b}",
    "ge": "{a} >= {b}",
    "lo": "{a} < {b}",
    "ls": "{a} <= {b}",
    "hi": "{a} > {b}",
    "hs": "{a} >= {b}",
    "equ": "!({a} < {b} | {a} > {b})",
    "neu": "{a} != {b}",
    "ltu": "!({a} >= {b})",
    "leu": "!({a} > {b})",
    "gtu": "!({a} <= {b})",
    "geu": "!({a} < {b})",
    "num": "!__builtin_isunordered({a}, {b})",
    "nan": "__builtin_isunordered({a}, {b})",
}
ROUNDINGS = {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
SEQUENCES = ("div", "rem", "rcp", "sqrt")  # about eight machine instructions each

Form = re.Match[str]


def elements(operand: str) -> list[str]:
    return [element.strip() for element in operand.strip("{}").split(",")]


def evaluate(scope: Scope, form: Form, operands: list[str]) -> str:
    kind = form["type"]
    kinds = [k or kind for k in OPERAND_TYPES.get(form[0].split(".")[0], [""] * 4)]
    if ".wide" in form[0]:
        kinds[0] = kinds[3] = f"{kind[0]}{2 * bits(kind)}"
    fields = form.groupdict()
    fields.update(bits=bits(kind), signed=int(kind[0] == "s"), f="f" if kind == "f32" else "")
    for letter, operand, operand_kind in zip("abcd", operands[1:], kinds[1:], strict=False):
        fields[letter] = scope.read(operand, operand_kind)
        fields["u" + letter] = f"(uint64_t){fields[letter]}"
    return scope.write(operands[0], kinds[0], EXPRESSIONS[form.re.pattern].format(**fields))


def move(scope: Scope, form: Form, operands: list[str]) -> str:
    """Also packs a vector of narrow registers into a wide one, and unpacks it."""
    kind, targets, sources = form["type"], elements(operands[0]), elements(operands[1])
    if len(targets) == len(sources):
        return scope.write(targets[0], kind, scope.read(sources[0], kind))
    part = f"b{bits(kind) // max(len(targets), len(sources))}"
    if len(targets) == 1:
        return scope.write(targets[0], kind, pack(scope, sources, part))
    return f"word = {scope.read(sources[0], kind)}; {unpack(scope, targets, part)}"


def pack(scope: Scope, sources: list[str], kind: str) -> str:
    raw = f"b{bits(kind)}"
    return " | ".join(
        f"(uint64_t){scope.read(source, raw)} << {index * bits(kind)}"
        for index, source in enumerate(sources)
    )


def unpack(scope: Scope, targets: list[str], kind: str) -> str:
    return " ".join(
        scope.write(target, kind, reinterpret(f"word >> {index * bits(kind)}", "b64", kind))
        for index, target in enumerate(targets)
    )


def access(scope: Scope, form: Form, operands: list[str]) -> str:
    """A load or a store, in pieces of at most 64 bits."""
    kind, is_load = form["type"], form["name"] != "st"
    place, values = (operands[1], operands[0]) if is_load else (operands[0], operands[1])
    registers = elements(values)
    count = min(len(registers), 64 // bits(kind))
    width = count * bits(kind)
    parameter = scope.parameter_offset(place) if is_load else None

    code = [] if parameter is not None else [f"address = {scope.address(place)};"]
    if count < len(registers) and parameter is None:
        code.append(f"require_alignment(thread, address, {len(registers) * bits(kind) // 8});")
    for first in range(0, len(registers), count):
        piece, offset = registers[first : first + count], first * bits(kind) // 8
        if not is_load:
            code.append(f"store_{width}(thread, address + {offset}, {pack(scope, piece, kind)});")
            continue
        if parameter is None:
            code.append(f"word = load_{width}(thread, address + {offset});")
        else:
            code.append(f"word = *(const uint{width}_t *)(parameters + {parameter + offset});")
        code.append(unpack(scope, piece, kind))
    return " ".join(code)


def add_to_memory(scope: Scope, form: Form, operands: list[str]) -> str:
    """Threads run one after another, so this is atomic."""
    kind, width = form["type"], bits(form["type"])
    old = scope.write(operands[0], kind, "word") if form["name"] == "atom" else ""
    return (
        f"address = {scope.address(operands[-2])}; word = load_{width}(thread, address); "
        f"store_{width}(thread, address, word + {scope.read(operands[-1], kind)}); {old}"
    )


def compare(scope: Scope, form: Form, operands: list[str]) -> str:
    a, b = (scope.read(operand, form["type"]) for operand in operands[1:3])
    test = "neu" if form["test"] == "ne" and not is_float(form["type"]) else form["test"]
    return scope.write(operands[0], "pred", COMPARISONS[test].format(a=a, b=b))


def convert(scope: Scope, form: Form, operands: list[str]) -> str:
    target, source, rounding = form["target"], form["type"], form["rounding"]
    value = scope.read(operands[1], source)
    if source == "f16":
        value, source = f"FLOAT_OF_HALF({value})", "f32"
    if rounding in ROUNDINGS:
        value = f"__builtin_{ROUNDINGS[rounding]}{'f' if source == 'f32' else ''}({value})"
    if form["saturate"]:
        if target[0] != "f":
            raise UnsupportedError("unknown instruction")
        value = f"ordered_min(ordered_max({value}, 0), 1)"
    if target == "f16":
        value = f"HALF_OF({value})"
    elif is_float(source) and not is_float(target):
        value = f"saturate({value}, {bits(target)}, {int(target[0] == 's')})"
    return scope.write(operands[0], target, f"({c_type(target)}){value}")


NUMBER = r"[su](?:8|16|32|64)|f16|f32|f64"
HANDLERS: dict[str, Callable[[Scope, Form, list[str]], str]] = {
    **dict.fromkeys(EXPRESSIONS, evaluate),
    rf"mov\.{ANY}": move,
    rf"(?P<name>ldu?|st)(\.volatile)?(\.(global|const|local|param))?(\.(ca|cg|cs|lu|cv|wb|wt))?"
    rf"(\.nc)?(\.v[24])?\.{ANY}": access,
    r"(?P<name>atom|red)(\.global)?\.add\.(?P<type>u32|u64)": add_to_memory,
    rf"setp\.(?P<test>{'|'.join(COMPARISONS)})\.{ANY}": compare,
    rf"cvt(\.(?P<rounding>rn|r[nzmp]i))?(?P<saturate>\.sat)?\.(?P<target>{NUMBER})"
    rf"\.(?P<type>{NUMBER})": convert,
    r"bra(\.uni)?": lambda _scope, _form, operands: f"goto {identifier(operands[0])};",
    r"ret(\.uni)?|exit": lambda *_: "return;",
    r"trap": lambda *_: "trap(thread);",
}
PATTERNS = [(re.compile(pattern), handler) for pattern, handler in HANDLERS.items()]


def translate(scope: Scope, instruction: Instruction) -> str:
    try:
        for pattern, handler in PATTERNS:
            if form := pattern.fullmatch(instruction.form):
                code = handler(scope, form, instruction.operands)
                guard = instruction.guard and scope.read(instruction.guard, "pred")
                return f"if ({guard}) {{ {code} }}" if guard else code
        raise UnsupportedError("unknown instruction")
    except UnsupportedError as error:
        raise UnsupportedError(f"{error} in '{instruction.text}'") from None


def cost(instruction: Instruction) -> Counter[str]:
    """The members of struct cost that one thread's execution adds to."""
    name, *qualifiers = instruction.form.split(".")
    if name in ("ld", "ldu", "st"):
        count = 4 if "v4" in qualifiers else 2 if "v2" in qualifiers else 1
        cached = {"param", "const", "local"}.intersection(qualifiers)
        return Counter(bytes=0 if cached else count * bits(qualifiers[-1]) // 8)
    if name in ("mov", "cvta", "neg", "abs"):  # machine code folds these into their neighbours
        return Counter()
    unit = "fp64" if "f64" in qualifiers else "fp32" if "f32" in qualifiers else "other"
    return Counter({"other" if name == "selp" else unit: 8 if name in SEQUENCES else 1})
