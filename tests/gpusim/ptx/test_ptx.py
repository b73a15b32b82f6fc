"""The translator refuses what it cannot run, and the machine-code check finds what it looks for."""

import machine_code
import pytest
import translate
from reader import UnsupportedError, read_module


def module(body, declarations=""):
    return read_module(f"""
.version 8.8
.target sm_70
{declarations}
.visible .entry sample(.param .u64 sample_param_0)
{{
    .reg .f32 %f<4>;
    .reg .b32 %r<4>;
    .reg .b64 %rd<4>;
    ld.param.u64 %rd1, [sample_param_0];
    {body}
    ret;
}}
""")


@pytest.mark.parametrize(
    "statement",
    [
        "bar.sync 0",
        "shfl.sync.bfly.b32 %r1, %r2, 1, 31, -1",
        "atom.global.add.f32 %f1, [%rd1], %f2",
        "add.rn.ftz.f32 %f1, %f1, %f2",
        "div.approx.f32 %f1, %f1, %f2",
        "ld.shared.f32 %f1, [%rd1]",
        "mov.u32 %r1, %laneid",
        ".shared .b8 tile[64]",
    ],
)
def test_an_unknown_statement_is_refused_by_name(statement):
    with pytest.raises(UnsupportedError) as refusal:
        translate.program("sample", module(statement + ";"), b"")
    assert statement in str(refusal.value)


def test_a_function_that_was_not_inlined_is_refused():
    with pytest.raises(UnsupportedError, match="helper"):
        module("", ".func helper()\n{\n ret;\n}")


@pytest.mark.parametrize(
    "form, exact",
    [("mul.rn.f32", True), ("mul.f32", False), ("add.rn.ftz.f32", False), ("div.full.f32", False)],
)
def test_inexact_arithmetic_is_found(form, exact):
    kernel = module(f"{form} %f1, %f1, %f2;").kernels[0]
    assert (list(machine_code.check_ptx("lbm_f32", kernel)) == []) == exact


@pytest.mark.parametrize(
    "axis, stride, coalesced", [("x", "4", True), ("x", "76", False), ("y", "4", False)]
)
def test_scattered_accesses_are_found(axis, stride, coalesced):
    kernel = module(f"""mov.u32 %r1, %tid.{axis};
        mul.wide.s32 %rd2, %r1, {stride};
        add.s64 %rd3, %rd1, %rd2;
        ld.global.f32 %f1, [%rd3+8];
        st.global.f32 [%rd3], %f1;""").kernels[0]
    assert len(list(machine_code.scattered_accesses(kernel))) == (0 if coalesced else 2)


@pytest.mark.parametrize(
    "registers, stack, extra, complaint",
    [
        (80, 0, ["FFMA", "F2F.F16.F32"], None),
        (81, 0, [], "81 registers"),
        (80, 8, [], "spills"),
        (80, 0, ["DFMA"], "1 FP64"),
        (80, 0, ["F2F.F32.F64"], "1 FP64"),
        (80, 0, ["LDG.E.U8"], "not one load"),
        (80, 0, ["STG.E.64"], "not one load"),
    ],
)
def test_machine_code_is_held_to_its_budget(registers, stack, extra, complaint):
    opcodes = ["LDG.E.U8", *19 * ["LDG.E.SYS", "STG.E"], *extra]
    code = machine_code.MachineCode("sample", 75, registers, stack, opcodes)
    kernel = module("").kernels[0]
    problems = [
        *machine_code.check_machine_code(code, kernel, "f32"),
        *machine_code.check_step(code, kernel, "f32", machine_code.BGK),
    ]
    assert complaint in problems[0] if complaint else problems == []
