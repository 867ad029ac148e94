from pathlib import Path

import pytest

from rvjdk.jvm.lines import Line, chains, debuginfo
from rvjdk.jvm.lines.recording import Stores

PORT = "src/hotspot/cpu/riscv/"


def stores(*made):
    """Each is an address and the place of its store."""
    return Stores([(address, 4, place, 0) for address, place in made])


def test_a_patched_branch_keeps_the_line_that_emitted_it():
    found = stores((0, 10), (4, 11), (4, 99), (8, 12), (0, 99), (12, 13)).find_emitters([0, 4, 8, 12])
    assert found == {0: (10,), 4: (11,), 8: (12,), 12: (13,)}


def test_code_that_lay_there_before_does_not_count():
    found = stores((0, 1), (4, 2), (8, 3), (12, 4), (0, 10), (4, 11)).find_emitters([0, 4], [8])
    assert found == {0: (10,), 4: (11,)}


def test_a_store_has_its_callers_innermost_first():
    recorded = Stores([(0, 0, 7, 0), (0, 0, 8, 1), (64, 8, 9, 2), (0, 0, 5, 0)])
    assert recorded.find_emitters([68]) == {68: (9, 8, 7)}
    assert recorded.find_places([range(64, 72)]) == {7, 8, 9}


@pytest.mark.parametrize(
    ("inner", "kept"),
    [
        (["assembler_riscv.hpp ld", "macroAssembler_riscv.hpp ld"], []),
        (["macroAssembler_riscv.cpp li32", "macroAssembler_riscv.cpp li", "macroAssembler_riscv.hpp mv"], []),
        (["macroAssembler_riscv.hpp vnot_v", "macroAssembler_riscv.cpp kernel_crc32"], ["kernel_crc32"]),
        (["assembler_riscv.hpp _add", "stubGenerator_riscv.cpp add"], ["add"]),
    ],
)
def test_a_chain_has_neither_the_assembler_nor_the_start_of_the_jvm(inner, kept):
    outer = ["stubGenerator_riscv.cpp generate_mine", "stubGenerator_riscv.cpp generate_compiler_stubs", "x.cpp init"]
    stack = [Line(PORT + file, 1, name, Path(file)) for file, name in map(str.split, [*inner, *outer])]
    assert [line.function for line in chains.find_chain(stack)] == [*kept, "generate_mine"]


@pytest.mark.parametrize(
    ("signature", "name"),
    [
        ("MacroAssembler::li(Register, long) [clone .part.0]", "li"),
        ("void G::loop<G::generate_ntt()::{lambda()#1}>(int, G::generate_ntt()::{lambda()#1})", "loop"),
        ("G::generate_ntt()::{lambda()#1}::operator()() const", "lambda"),
        ("_ZN13StubGenerator9poly_loopIZNS_8ntt_passIZNS_", "poly_loop"),
        ("emit_int32", "emit_int32"),
    ],
)
def test_a_function_has_the_name_that_its_source_gives_it(signature, name):
    assert debuginfo.plain_name(signature) == name
