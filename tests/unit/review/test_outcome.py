"""What upstream's gate and --test do to a review's outcome."""

from dataclasses import replace

import pytest

from reports import review_of
from rvjdk.report.diff import Diff
from rvjdk.review import asked_tests, outcome, page, scope
from rvjdk.review.asked_tests import AskedTest
from rvjdk.tools.build.upstream_gate.model import Diagnostic, GateResult

FILE = "src/hotspot/cpu/riscv/icache_riscv.cpp"
WARNING, ERROR = (Diagnostic(FILE, 7, 3, severity, "so") for severity in ("warning", "error"))


@pytest.fixture
def review():
    found = review_of(None, None)
    found.subject, found.diff = replace(found.subject, why_identical="The same libjvm.so."), Diff()
    return found


@pytest.mark.parametrize(
    ("gate", "expected", "words"),
    [
        (GateResult((FILE,)), "no-change", "NO CHANGE: The same"),
        (GateResult((FILE,), old_diagnostics=(WARNING,)), "no-change", "NO CHANGE: The same"),
        (GateResult((FILE,), diagnostics=(WARNING,)), "broke", "would fail, at icache_riscv.cpp:7:3."),
        (GateResult((FILE,), old_diagnostics=(ERROR,)), "incomplete", "fails on the base too"),
        (GateResult(error="no space in /home/me"), "error", "could not be run."),
    ],
)
def test_the_gate_counts_even_if_the_jdk_is_the_same(review, gate, expected, words):
    review.gate = gate
    assert outcome.decide(review) == expected
    assert words in page.headline(review)
    assert "/home" not in page.text(review) + str(gate.to_json())


@pytest.mark.parametrize(("profiles", "expected"), [((), "incomplete"), (("max",), "no-change")])
def test_a_name_must_run_some_test(review, profiles, expected):
    review.asked_tests = [AskedTest("zip", ("zip/A.java", "zip/B.java"), profiles, ("zip/B.java",))]
    assert outcome.decide(review) == expected
    assert "zip/B.java" in page.text(review)


def test_asked_tests_run_where_the_stubs_changed():
    scalar, vector, richest = scope.named(["rv64gc", "v128-ones", "max"])
    assert asked_tests.choose_profiles({}) == [richest]
    assert asked_tests.choose_profiles({"a": [vector, richest], "b": [vector], "c": [scalar]}) == [vector, scalar]
