"""From a recording's lines to GDB's tables, without GDB."""

import io
import json
import struct
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from rvjdk.base.errors import BadInput
from rvjdk.debug.linetable import LineTable, Place, parse_place
from rvjdk.jvm.lines import Line, StubLines
from rvjdk.jvm.stubmap import StubCode
from rvjdk_gdb import comparison, dwarf, linetable, samecode, symbolfile, tracefile, unwinding
from rvjdk_gdb.samecode import Code
from rvjdk_gdb.unwinding import Frame

NOP, RET, ADD, SUB = 0x00000013, 0x00008067, 0x00B50533, 0x40B50533
NAME = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
SOURCE = """\
void helper() {
  __ add(a0, a0, a1);
}
address generate_mine() {
  if (UseZba) {
    __ sh1add(a0, a0, a1);
  }
  // Twice. }
  __ bind(L_loop);
  helper();
  __ ret();
}
"""


def code(*words):
    return Code(struct.pack(f"<{len(words)}I", *words), 0)


def with_immediate(word, number):
    return word | number << 20


def lui_t0(number):
    return number << 12 | 0x2B7


def branch(distance):
    return distance << 7 | 0x00050063


ADDI_T0, SLLI_T0, LD_A0 = 0x00028293, 0x00029293, 0x0002B503
NEAR = code(branch(16), lui_t0(1), with_immediate(SLLI_T0, 24), with_immediate(LD_A0, 8), ADD, RET)


def test_an_address_that_takes_more_instructions_moves_the_rest():
    far = code(branch(24), lui_t0(7), with_immediate(ADDI_T0, 5), with_immediate(SLLI_T0, 16), LD_A0, NOP, ADD, RET)
    found = samecode.match_offsets(NEAR, far, {4, 8, 12})
    assert [found[offset] for offset in range(0, 32, 4)] == [0, 4, 8, 8, 12, 16, 16, 20]


def test_the_address_of_a_stops_message_may_differ():
    assert samecode.match_offsets(code(0xC0101073, 0x1233, 1, RET), code(0xC0101073, 0x4561, 2, RET), set())[12] == 12


@pytest.mark.parametrize(
    ("index", "word", "moving"),
    [(4, SUB, {4, 8, 12}), (1, lui_t0(2), set()), (3, LD_A0, set()), (4, NOP, {4, 8, 12}), (3, ADD, {4, 8, 12})],
)
def test_other_code_is_not_matched(index, word, moving):
    words = list(struct.unpack("<6I", NEAR.content))
    words[index] = word
    assert samecode.match_offsets(NEAR, code(*words), moving) == {}


def test_the_frame_is_followed_through_enter_and_leave():
    enter, leave = (0xFF010113, 0x00113423, 0x00813023, 0x01010413), (0xFF040113, 0x00013403, 0x00813083, 0x01010113)
    frames = unwinding.find_frames(code(*enter, 0xFF017113, *leave, RET))
    assert frames[4] == Frame(sp=-16)
    assert frames[20] == Frame(sp=None, fp=0, saved_ra=-8, saved_fp=-16)
    assert (frames[28].sp, frames[28].fp, frames[36].sp) == (-16, None, 0)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / 'mÿ "tree"\udcff' / NAME
    path.parent.mkdir(parents=True)
    path.write_text(SOURCE)
    return path


@pytest.fixture
def table(file):
    helper, call, end = (Line(NAME, *own, file) for own in ((2, "mine"), (10, "generate_mine"), (11, "generate_mine")))
    stub = StubCode("Stub Generator mine_stub", 0x1000, code(ADD, ADD, RET).content)
    return LineTable({"mine": StubLines(stub, {0: (helper, call), 4: (helper, call), 8: (end,), -64: (end,)})})


@pytest.mark.parametrize("number", [1, 2, 8, 9, 10, 11])
def test_a_line_is_found_by_any_end_of_its_path(table, file, number):
    for name in (file, file.name, f"./{NAME}", Path("/another/copy", NAME)):
        assert table.find_stubs(parse_place(f"{name}:{number}:"), "cpu") == (Place(file.name, number), ["mine"])


@pytest.mark.parametrize("number", [3, 5, 6, 12, 999])
def test_a_line_that_emitted_nothing_stands_for_no_other(table, file, number):
    with pytest.raises(BadInput, match="emitted no code on cpu"):
        table.find_stubs(Place(file.name, number), "cpu")


def test_the_symbol_file_has_the_lines_where_the_stub_is_now(table, file, tmp_path):
    (tmp_path / "lines.json").write_text(table.as_json())
    loaded, live = linetable.load(tmp_path / "lines.json"), code(ADD, NOP, ADD, RET)
    assert loaded.find_stops(file.name, 9) == {(str(file), 10)}
    assert (loaded.find_stops(file.name, 6), loaded.find_stops("riscv.cpp", 2)) == (set(), None)
    stub = dwarf.PlacedStub("mine", 0x9000, live, loaded.stubs["mine"].find_chains(live))
    content = symbolfile.content([("mine", stub.start, stub.end)], dwarf.write_sections(loaded, [stub]))
    info = ELFFile(io.BytesIO(content)).get_dwarf_info()
    own, calls = (
        {(row.state.address, row.state.line) for row in rows.get_entries() if row.state and not row.state.end_sequence}
        for rows in map(info.line_program_for_CU, info.iter_CUs())
    )
    assert own == {(0x9000, 2), (0x900C, 11)}
    assert calls == {(0x9000, 1), (0x9000, 8), (0x9000, 9), (0x9000, 10)}
    (inlined,) = (die for die in next(info.iter_CUs()).iter_DIEs() if die.tag == "DW_TAG_inlined_subroutine")
    assert inlined.get_DIE_from_attribute("DW_AT_abstract_origin").attributes["DW_AT_name"].value == b"mine.helper"
    assert [inlined.attributes[f"DW_AT_{key}"].value for key in ("high_pc", "call_line")] == [0x900C, 10]


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}', json.dumps({"format": 2})])
def test_another_file_is_refused(tmp_path, content):
    (tmp_path / "lines.json").write_text(content)
    with pytest.raises(ValueError, match="is not a table from"):
        linetable.load(tmp_path / "lines.json")


def test_a_comparison_names_the_line_at_which_values_part():
    def trace(value):
        start = tracefile.Step("start", "", dict.fromkeys(tracefile.INTEGER_REGISTERS, "0x0"))
        places = tracefile.index_lines({0: (linetable.Line("/tree/mine.cpp", 7, "generate_mine"),)})
        head = {"stub": "mine", "bases": [], "returns_int": True, "lines": places}
        steps = [tracefile.Step("+0x0", "csrr a0,vlenb", {"a0": value})]
        return tracefile.Trace(head, start, steps, tracefile.Step("end", "returned", {}))

    assert "  +0x0 csrr a0,vlenb is from /tree/mine.cpp:7\n" in comparison.compare(trace("0x10"), trace("0x20"), "ab")
