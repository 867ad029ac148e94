"""The code here is encoded as HotSpot's MacroAssembler would, for two processes with different layouts."""

import struct

import pytest

from rvjdk.jvm.comparison import CodeComparison
from rvjdk.jvm.stubmap import Area, StubCode, StubMap

RA, T0, T1, A0, A1, THREAD = 1, 5, 6, 10, 11, 23
OLD, NEW = 0x15_5000_0000, 0x3F_A123_4000
DATA, RESERVED, HEAP = 0x100_0000, 0x200_0000, 0xC000_0000


def words(*encodings):
    return struct.pack(f"<{len(encodings)}I", *encodings)


def immediate(opcode, rd, rs1, number):
    return words((number & 0xFFF) << 20 | rs1 << 15 | rd << 7 | opcode)


ADDI, ADDIW, SLLI, LD, LW, JALR = 0x13, 0x1B, 0x1013, 0x3003, 0x2003, 0x67
NOP, RET = immediate(ADDI, 0, 0, 0), immediate(JALR, 0, RA, 0)


def low(number):
    return (number + 0x800) % 0x1000 - 0x800


def upper(opcode, rd, number):
    return words((number - low(number)) & 0xFFFFF000 | rd << 7 | opcode)


def li(rd, number):
    if -0x800 <= number < 0x800:
        return immediate(ADDI, rd, 0, number)
    if -(1 << 31) <= number < 1 << 31:
        return upper(0x37, rd, number) + (immediate(ADDIW, rd, rd, number) if low(number) else b"")
    rest = number - low(number)
    shift = (rest & -rest).bit_length() - 1
    end = immediate(ADDI, rd, rd, number) if low(number) else b""
    return li(rd, rest >> shift) + immediate(SLLI, rd, rd, shift) + end


def movptr(opcode, rd, number):
    halves = words((number >> 18) & 0xFFFFF000 | T0 << 7 | 0x37) + upper(0x37, T1, number & 0x3FFFFFFF)
    add = words(T0 << 20 | T1 << 15 | T1 << 7 | 0x33)
    return halves + immediate(SLLI, T0, T0, 18) + add + immediate(opcode, rd, T1, number)


def relative(opcode, rd, distance):
    return upper(0x17, T1, distance) + immediate(opcode, rd, T1, distance)


def bnez(distance):
    bits = distance & 0x1FFF
    return words(
        bits >> 12 << 31 | (bits >> 5 & 63) << 25 | A1 << 15 | 0x1063 | (bits & 30) << 7 | (bits >> 11 & 1) << 7
    )


def process(base, stub, **others):
    """Each stub has a page. `stub` is the one to compare."""
    codes = {"stub": stub, **others}
    stubs = {name: StubCode(name, base + 0x1000 * place, code) for place, (name, code) in enumerate(codes.items())}
    areas = [
        Area(range(HEAP, 1 << 32), True),
        Area(range(base, base + 0x10_0000), True),
        Area(range(base + DATA, base + DATA + 0x10_0000), True),
        Area(range(base + RESERVED, base + 2 * RESERVED), False),
    ]
    return StubMap(base, 0, stubs, mappings=tuple(areas))


def is_same(old, new):
    return CodeComparison(process(OLD, old + RET), process(NEW, new + RET)).is_same("stub")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (li(A0, OLD + DATA + 0x123), li(A0, NEW + DATA)),
        (movptr(JALR, RA, OLD + DATA + 0x800), movptr(JALR, RA, NEW + DATA + 0x10)),
        (movptr(LD, A0, OLD + DATA + 0xF_FFF8), movptr(LD, A0, NEW + DATA)),
        (relative(ADDI, A0, DATA + 8), relative(ADDI, A0, DATA + 0x5980)),
        (li(A0, OLD + RESERVED), li(A0, NEW + RESERVED)),
        (li(A0, OLD + DATA - (HEAP >> 9)), li(A0, NEW + DATA - (HEAP >> 9))),
        (li(A0, OLD + DATA + 1) + bnez(-16), li(A0, NEW + DATA) + bnez(-len(li(A0, NEW + DATA)))),
        (NOP + li(A0, 1), NOP * 3 + li(A0, 1)),
    ],
    ids=["li", "call", "load", "auipc", "reserved area", "card table", "branch over it", "alignment"],
)
def test_an_address_that_moved_is_no_change(old, new):
    assert is_same(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (0x7F7F10, 0x7F7F20),
        (0xEDB88320, 0xEDB88321),
        (0x1_DB71_0641, 0x1_DB71_0640),
        (0xFF_FFFF_FFFF, 0x7F_FFFF_FFFF),
        (1 << 32 | 1, 1 << 33 | 1),
        (1 << 40, 1 << 41),
        (0x0101010101010110, 0x0101010101010120),
        (OLD + RESERVED + 5, NEW + RESERVED + 5),
        (OLD + DATA, OLD + DATA + 8),
    ],
    ids=hex,
)
def test_a_number_at_which_a_jvm_has_nothing_is_a_constant(old, new):
    assert is_same(li(A0, old), li(A0, old)) == (old != OLD + DATA)
    assert not is_same(li(A0, old), li(A0, new))


def test_a_constant_in_the_form_of_an_address_is_a_constant():
    assert not is_same(movptr(ADDI, A0, 0x1_DB71_0641), movptr(ADDI, A0, 0x1_DB71_0640))


@pytest.mark.parametrize(
    "new",
    [
        relative(LW, A0, DATA) + immediate(LD, A1, A0, 8),
        relative(LD, A1, DATA) + immediate(LD, A1, A0, 8),
        relative(LD, A0, DATA) + immediate(LD, A1, A0, 16),
        relative(LD, A0, DATA),
    ],
)
def test_what_is_done_with_an_address_counts(new):
    assert not is_same(relative(LD, A0, DATA) + immediate(LD, A1, A0, 8), new)


def test_a_branch_to_another_instruction_is_a_change():
    body = immediate(ADDI, A0, A0, 1) + immediate(ADDI, A1, A1, -1)
    assert not is_same(body + bnez(-4), body + bnez(-8))


@pytest.mark.parametrize("opcode", [ADDI, LD])
def test_a_table_in_the_stub_counts(opcode):
    code = relative(opcode, A0, 12) + RET
    assert is_same(code + b"constant", code + b"constant")
    assert not is_same(code + b"constant", code + b"constanT")


def test_a_call_is_known_by_its_callee():
    first, second = li(A0, 1) + RET, li(A0, 2) + RET
    old = process(OLD, relative(JALR, RA, 0x1000) + RET, first=first, second=second)
    moved = process(NEW, relative(JALR, RA, 0x2000) + RET, second=second, first=first)
    redirected = process(NEW, relative(JALR, RA, 0x1000) + RET, second=second, first=first)
    assert CodeComparison(old, moved).is_same_with_callees("stub")
    assert not CodeComparison(old, redirected).is_same("stub")


def test_a_changed_callee_shows_through_any_number_of_calls():
    call, back = relative(JALR, RA, 0x1000) + RET, relative(JALR, RA, -0x1000)
    old, new = (process(base, call, middle=call, last=back + li(A0, n) + RET) for base, n in ((OLD, 1), (NEW, 2)))
    assert CodeComparison(old, new).is_same("stub")
    assert not CodeComparison(old, new).is_same_with_callees("stub")
    assert CodeComparison(old, old).is_same_with_callees("stub")


def test_a_compiled_call_is_the_same_near_and_far():
    def caller(base, jump):
        return process(base, relative(LD, T1, 16) + jump + RET + struct.pack("<Q", base + 0x1000), callee=RET)

    distance = 0x1000 - 8
    jal = words((distance & 0x7FE) << 20 | (distance >> 11) << 20 | RA << 7 | 0x6F)
    assert CodeComparison(caller(OLD, immediate(JALR, RA, T1, 0)), caller(NEW, jal)).is_same("stub")


def test_a_stub_that_one_jvm_lacks_is_not_the_same():
    with_it, without = process(OLD, RET, extra=RET), process(NEW, RET)
    assert not CodeComparison(with_it, without).is_same("extra")
    assert not CodeComparison(without, with_it).is_same_with_callees("extra")


def test_a_table_that_is_listed_as_a_stub_is_not_read_as_code():
    table = relative(JALR, RA, 0x1000) + words(0x1F) + RET
    old = process(OLD, table + b"rest", first=RET, second=RET)
    assert CodeComparison(old, process(NEW, table + b"rest", second=RET, first=RET)).is_same("stub")
    assert not CodeComparison(old, process(NEW, table + b"resT", first=RET, second=RET)).is_same("stub")


def test_the_threads_layout_and_the_runtime_are_no_part_of_an_inlined_routine():
    def build(base, field):
        code = immediate(LD, A0, THREAD, field) + relative(JALR, RA, 0x1000 - 4) + RET
        return process(base, code, indexOfL=code, UncommonTrapBlob=immediate(LD, A0, THREAD, field) + RET)

    comparison = CodeComparison(build(OLD, 1296), build(NEW, 912))
    assert comparison.is_same_with_callees("indexOfL")
    assert not comparison.is_same("stub")
