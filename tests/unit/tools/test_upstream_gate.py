"""Upstream's gate, without a compiler. tests/e2e/test_upstream_gate.py has the real one."""

import pytest

from rvjdk.tools.build.upstream_gate import edits, includers, messages
from rvjdk.tools.build.upstream_gate.includers import IncludeGraph
from rvjdk.tools.build.upstream_gate.runner import Change, run_gate
from sourcetrees import source_with

SHARE, PORT = "src/hotspot/share", "src/hotspot/cpu/riscv"
UNIT, HEADER = f"{PORT}/a_riscv.cpp", f"{SHARE}/debug.hpp"
WARNING = "comparison of integer expressions of different signedness [-Wsign-compare]"


@pytest.fixture
def base(tmp_path):
    return source_with(tmp_path, {UNIT: "int a;\nif (i < size) {\n  go();\n}\n", HEADER: "#define assert(p) p\n"})


def parse(output):
    return messages.parse(output, UNIT, lambda path: path.removeprefix("/top/"))


@pytest.mark.parametrize(
    ("output", "blamed"),
    [
        (f"/top/{UNIT}: In function 'f':\n/top/{UNIT}:2:7: warning: x", f"{UNIT}:2:7: warning: x"),
        (f"{UNIT}:2:10: fatal error: b.hpp: No such file\ncompilation terminated.", f"{UNIT}:2:10: error: b.hpp"),
        (f"{HEADER}:1:5: error: x\n{UNIT}:2:3: note: in expansion of macro 'assert'", f"{UNIT}:2:3: error: x"),
        (f"{UNIT}:2:4:   required from here\n{HEADER}:1:5: error: x", f"{UNIT}:2:4: error: x"),
        (f"    inlined from 'void f()' at {UNIT}:2:9:\n/usr/include/s.h:7:1: warning: x", f"{UNIT}:2:9: warning: x"),
        (f"In file included from {UNIT}:1:\n/usr/include/s.h:7:1: error: x", f"{UNIT}:1: error: x"),
        (f"{HEADER}:1:5: error: x\n{UNIT}:2:3: note: declared here", f"{HEADER}:1:5: error: x"),
        ("{standard input}:9: Error: unrecognized opcode", f"{UNIT}: error: unrecognized opcode"),
    ],
)
def test_a_message_gets_the_users_line(base, output, blamed):
    (message,) = parse(output)
    assert str(messages.blame(message, base, {UNIT: {2}}, UNIT)).startswith(blamed)


@pytest.mark.parametrize(
    ("text", "lines", "new"),
    [
        ("\n\nint a;\nif (i < size) {\n", [4], []),
        ("int a;\nif (index < size) {\n", [2], []),
        ("int a;\nif (j < count) {\nif (i < size) {\n", [2, 3], [2]),
        ("int a;\nif (i < size) {\nif (i < size) {\n", [2, 3], [3]),
    ],
)
def test_only_a_warning_that_the_base_lacks_is_new(base, text, lines, new):
    head = base.changed({UNIT: text.encode()})
    found = parse("".join(f"{UNIT}:{line}:7: warning: {WARNING}\n" for line in lines))
    charged, old = messages.split_new(found, head, parse(f"{UNIT}:2:7: warning: {WARNING}"), base)
    assert ([one.places[0].line for one in charged], len(old)) == (new, 1)


def test_a_header_is_compiled_in_its_own_file_its_user_a_left_out_collector_and_a_lean_file():
    much = '#include "big.hpp"\n#include "asm.hpp"\n'
    texts = {f"{SHARE}/file{number}.cpp": much for number in range(20)} | {
        f"{SHARE}/asm.hpp": "#include CPU_HEADER(asm)\n",
        f"{SHARE}/big.hpp": "",
        f"{SHARE}/lean.cpp": '#include "asm.hpp"\n',
        f"{SHARE}/stranger.cpp": "emit_it();",
        f"{SHARE}/user.cpp": f"{much}emit_it();",
        f"{SHARE}/gc/z/zHeap.cpp": much,
        f"{PORT}/asm_riscv.hpp": "",
        f"{PORT}/asm_riscv.cpp": much,
    }
    graph = IncludeGraph(texts, [SHARE, PORT], [name for name in texts if name.endswith(".cpp")])
    units = graph.find_units([f"{PORT}/asm_riscv.hpp"])
    assert len(units) == 24
    ranked = graph.rank(f"{PORT}/asm_riscv.hpp", units, {"emit_it"})
    assert ranked == [f"{PORT}/asm_riscv.cpp", f"{SHARE}/user.cpp", f"{SHARE}/gc/z/zHeap.cpp", f"{SHARE}/lean.cpp"]


def test_the_choice_is_bounded_but_leaves_out_no_header():
    rankings = [[f"{header}-{place}" for place in range(4)] for header in range(15)]
    assert len(includers.choose(rankings[:5], [])) == includers.MOST_FOR_ALL
    assert includers.choose(rankings, ["0-0"]) == [ranking[0] for ranking in rankings[1:]]


@pytest.mark.parametrize(
    ("old", "new", "is_harmless"),
    [("int a;", "// Why.\nint a; /* So. */", True), ("  go", "go", False), ("a;", "a; // \u202e", False)],
)
def test_indentation_and_odd_characters_can_be_warned_of(base, old, new, is_harmless):
    head = base.changed({UNIT: base.read(UNIT).replace(old.encode(), new.encode())})
    assert edits.differs_in_comments_only(UNIT, base, head) == is_harmless


def test_what_the_gate_does_not_compile_is_named_and_not_passed(base):
    reasons = {
        "src/hotspot/cpu/x86/stubGenerator_x86_64.cpp": "code of another platform",
        "src/java.base/share/classes/java/util/zip/CRC32.java": "Java",
        "src/java.base/share/native/libzip/CRC32.c": "native code outside HotSpot",
    }
    found = run_gate(Change(base, base.changed(dict.fromkeys(reasons, b"?"))))
    assert (found.verdict, found.not_compiled, len(found.limits())) == ("nothing-compiled", reasons, 3)
