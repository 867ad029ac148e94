"""What a review makes of stubs whose own code is the same."""

import pytest

from rvjdk.check.auto.answers import Variant
from rvjdk.jvm.closure import Closure, Piece
from rvjdk.jvm.probe import Probe
from rvjdk.review import probe_diff, scope
from rvjdk.review.probe_diff import Answers

CRC, FLAG, SAME = "updateBytesCRC32", "UseCRC32Intrinsics", Variant("same")
RARE, USUAL = scope.named(["zbc", "max"])


def closure(key, table=b"table"):
    return Closure((Piece(0, b"code", is_code=True), Piece(4096, table)), key)


def jdk(on_rare=None, flag="true", *, has_stub=True):
    """`on_rare` is the stub's closure on one CPU."""
    probes = {
        USUAL: Probe({CRC: ""}, flags={FLAG: "true"}, closures={CRC: closure("a")}),
        RARE: Probe({CRC: ""} if has_stub else {}, flags={FLAG: flag}, closures={CRC: on_rare} if on_rare else {}),
    }
    return Answers({cpu: dict.fromkeys(probe.variants, SAME) for cpu, probe in probes.items()}, probes)


@pytest.mark.parametrize(
    ("new", "has_changed", "is_tested"),
    [
        (closure("a"), False, False),
        (closure("b", b"tablf"), True, True),
        (closure("another callee"), False, True),
    ],
)
def test_only_the_same_closure_spares_a_stub(new, has_changed, is_tested):
    sides = jdk(closure("a")), jdk(new)
    assert probe_diff.find_differing(*sides, [CRC]) == ({CRC} if has_changed else set())
    assert probe_diff.find_other_closures(*sides) == [(RARE, CRC)] * is_tested
    assert probe_diff.find_unclosed(*sides, [CRC]) == []


def test_a_stub_without_a_closure_on_either_side_is_not_spared():
    assert probe_diff.find_unclosed(jdk(), jdk(closure("a")), [CRC]) == [CRC]
    assert probe_diff.find_unclosed(jdk(closure("a")), jdk(), [CRC]) == [CRC]


def test_a_closure_that_only_one_survey_met_is_asked_of_the_other():
    old, asked = jdk(), []
    del old.probes[RARE]
    probe_diff.ask_about_each_closure(jdk(closure("b")), asked.extend, old)
    assert RARE in asked


@pytest.mark.parametrize(
    ("old", "new", "is_called"),
    [
        (jdk(), jdk(), False),
        (jdk(), jdk(flag="false"), True),
        (jdk(flag="false", has_stub=False), jdk(has_stub=False), True),
        (jdk(), jdk(has_stub=False), True),
    ],
)
def test_callers_run_where_a_flag_differs_or_has_lost_its_stub(old, new, is_called):
    assert probe_diff.find_new_switches(old, new, [CRC]) == [(RARE, CRC)] * is_called
