"""Upstream's gate with the real makefiles and compiler, on small files. test_review_slow.py has it in a review."""

import pytest

from checks import rvjdk
from rvjdk.tools.build import builder
from rvjdk.tools.build.upstream_gate.runner import Change, run_gate

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]

SMALL = "src/hotspot/share/utilities/formatBuffer.cpp"
NEW = "src/hotspot/cpu/riscv/gc/shenandoah/mine_riscv.cpp"
SIGNS = "inline bool {}(int a, unsigned b) {{ return a < b; }}"


@pytest.fixture(scope="module")
def stock():
    return builder.stock_source()


def with_first_line(source, name, line):
    return source.changed({name: f"{line}\n".encode() + source.read(name)})


def places(diagnostics):
    return [(one.file, one.line, one.severity) for one in diagnostics]


def test_a_warning_of_the_base_is_not_charged_when_it_moves(stock):
    base = with_first_line(stock, SMALL, SIGNS.format("old"))
    found = run_gate(Change(base, with_first_line(base, SMALL, SIGNS.format("mine"))), fresh=True)
    assert (found.verdict, found.compiled) == ("fail", (SMALL,)), found
    assert (places(found.diagnostics), places(found.old_diagnostics)) == (
        [(SMALL, 1, "warning")],
        [(SMALL, 2, "warning")],
    )
    assert run_gate(Change(base, with_first_line(base, SMALL, "int harmless;")), fresh=True).verdict == "pass"


def test_a_new_file_gets_no_precompiled_header(stock):
    head = stock.changed({NEW: b"void f() {\n  ResourceMark rm;\n}\n"})
    found = run_gate(Change(stock, head), fresh=True)
    assert places(found.diagnostics) == [(NEW, 2, "error")], found


def test_a_header_is_compiled_in_files_that_include_it(stock):
    name = "src/hotspot/cpu/riscv/mine_riscv.hpp"
    base = with_first_line(stock.changed({name: b""}), SMALL, '#include "mine_riscv.hpp"')
    head = base.changed({name: b"#ifdef ASSERT\nint b = typo;\n#endif\n", f"{name[:-4]}2.hpp": b"?"})
    found = run_gate(Change(base, head), fresh=True)
    assert places(found.diagnostics) == [(name, 2, "error")], found
    assert [(one.file, one.compiled, one.includers) for one in found.included] == [(name, 1, 1)]
    assert list(found.not_compiled) == [f"{name[:-4]}2.hpp"]


def test_an_option_that_configure_refuses_gets_its_complaint():
    finished = rvjdk("build-jdk", "--", "--with-jvm-features=zcg")
    assert finished.returncode == 2, finished.stderr
    assert "Unknown JVM features specified: 'zcg" in finished.stderr
