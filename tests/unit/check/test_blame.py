from pathlib import Path
from types import SimpleNamespace

import pytest

from rvjdk.check import blame
from rvjdk.check.changes import find_changed_lines
from rvjdk.jvm.lines import Line
from rvjdk.results import Result, Verdict

OLD = b"void f() {\n  __ ld(t0, a);\n  __ add(t0,\n         t0, t1);\n  __ sd(t0, a);\n}\n"


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        (b"ld(t0", b"lw(t0", {2}),
        (b"t0, t1)", b"t0, t2)", {3, 4}),
        (b"  __ sd", b"  __ nop();\n  __ sd", {5}),
        (b"  __ ld(t0, a);\n", b"", {2, 3}),
        (b"  __ ld(t0, a);", b"  // Load it.\n    __ ld(t0, a); // here", set()),
        (b"\n", b"\r\n", set()),
    ],
)
def test_the_changed_lines_are_whole_statements(old, new, changed):
    assert find_changed_lines(OLD, OLD.replace(old, new)) == changed


def stub(**chains):
    """By offset, as in `at4`."""
    by_offset = {
        int(name[2:]): tuple(Line("g.cpp", number, "f", Path("g.cpp")) for number in numbers)
        for name, numbers in chains.items()
    }
    return SimpleNamespace(by_offset=by_offset, callees={}, instruction=lambda offset: f"{offset:+#x} ld t0,0(a0)")


def test_only_an_instruction_that_the_code_has_there_is_blamed():
    result = Result(
        "x", Verdict.FAIL, detail="+0x0 ld t0,0(a0) touches in+4\nalso at +0x4 sd t0,0(a0), +0x8 ld t0,0(a0)"
    )
    found = blame.with_lines(result, stub(at0=[5, 20], at4=[6], at8=[7, 20]), None)
    assert found.to_json()["lines"] == ["g.cpp:5", "g.cpp:20", "g.cpp:7"]
    assert Result.from_json(found.to_json()).blamed == found.blamed


def test_a_wrong_result_points_at_the_changed_lines_that_its_case_ran():
    changes = SimpleNamespace(has=lambda line: line.number in (6, 20, 30))
    code = stub(at0=[5], at4=[6], at8=[1, 20], at12=[2, 20], at16=[30])
    found = blame.with_lines(Result("x", Verdict.FAIL, case_ran=(0, 4, 8, 12)), code, changes)
    assert (found.lines, found.case_ran) == (["g.cpp:6", "g.cpp:20"], ())
