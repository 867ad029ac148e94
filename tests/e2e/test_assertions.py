"""A failed assertion gets its line. benchmarks/debug_review.py has real ones, also from inside the assembler."""

import pytest

from rvjdk.check.assertions import add_assertions
from rvjdk.results import Kind, Result, Verdict
from rvjdk.tools import jdk

PLACE = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp:12"


@pytest.mark.parametrize(
    ("named", "lines"), [(PLACE, [PLACE]), (f"/build/jdk/{PLACE}", [PLACE]), ("stubRoutines.cpp:12", [])]
)
def test_a_debug_build_names_the_line_even_if_its_report_is_gone(named, lines):
    detail = f"the JVM crashed: Internal Error ({named}); assert(x) failed: no; see hs_err_pid7.log"
    (result,) = add_assertions(jdk.default(), [Result(None, Verdict.FAIL, Kind.CRASH, detail)])
    assert [line[-len(PLACE) :] for line in result.lines] == lines
