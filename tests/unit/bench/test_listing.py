"""The source in `rvjdk profile`'s listing."""

import pytest

from rvjdk.bench import listing
from rvjdk.bench.execlog import Count
from rvjdk.bench.instruction_counter import Measurement
from rvjdk.jvm.lines import Line
from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv import disassembly

CODE = StubCode("", 0x1000, bytes.fromhex("0100 0100 0100 8280"))


@pytest.fixture
def shown(tmp_path, monkeypatch):
    monkeypatch.setattr(disassembly, "listing", lambda *_: {0: "nop", 2: "nop", 4: "nop", 6: "ret"})
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "a.cpp").write_text("  __ nops(2);\n  __ nop();\n  pad();\n  __ ret();\n")
    two, one, call, back = (Line("a.cpp", number, "", file) for number in range(1, 5))
    chains = {0: (two, call), 2: (two, call), 4: (one, call), 6: (back,)}
    measured = Measurement(Count(10, 0, 0), 0, CODE, {0: 2, 2: 2, 4: 3, 6: 1}, 1, None)
    return lambda chains=chains, **options: list(listing.lines(measured, 1, {}, chains, show_all=False, **options))[1:]


def test_source_stands_beside_the_instructions_and_is_added_up(shown):
    assert shown() == [
        "                             a.cpp:3  pad();",
        " 20.00%         2  +0x0 nop    a.cpp:1  __ nops(2);",
        " 20.00%         2  +0x2 nop",
        " 30.00%         3  +0x4 nop    a.cpp:2  __ nop();",
        " 10.00%         1  +0x6 ret  a.cpp:4  __ ret();",
        "\nThe lines that cost most, each with all that it emitted itself:",
        " 40.00%  a.cpp:1  __ nops(2);",
        " 30.00%  a.cpp:2  __ nop();",
        " 10.00%  a.cpp:4  __ ret();",
    ]


def test_a_narrow_terminal_has_it_above_them(shown):
    assert shown(width=80)[:3] == ["a.cpp:3  pad();", "  a.cpp:1  __ nops(2);", " 20.00%         2  +0x0 nop"]


def test_without_lines_there_are_only_instructions(shown):
    assert [line[19:] for line in shown({}, width=80)] == ["+0x0 nop", "+0x2 nop", "+0x4 nop", "+0x6 ret"]
