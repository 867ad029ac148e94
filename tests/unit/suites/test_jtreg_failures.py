"""What a failed upstream test means, and whose fault it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.jtreg import blame, description, failures, runner, verdicts
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.execution import MadeRun
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.jtreg.jtr import Section

EXIT_1 = "Failed. Unexpected exit from test [exit code: 1]"
FAILED, ERROR = (Verdict.FAIL, Kind.TEST_FAILED), (Verdict.ERROR, None)
FAILURE = Result(None, Verdict.FAIL, Kind.TEST_FAILED, symptom="Error", test="T")
TRACE = "\n\tat T.main(T.java:3)\n"


def thrown(exception, printed="", cause=""):
    """The status and the output of a test whose `main` throws."""
    trace = exception + TRACE + (f"Caused by: {cause}\n\t... 1 more\n" if cause else "")
    output = f"{printed}\n{trace}\nJavaTest Message: Test threw exception: {exception}\n"
    return f"Failed. Execution failed: `main' threw exception: {exception}", output


def judged(status, output):
    return failures.judge_failure(Section("main", status, "", output, 1), [])


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (("Failed. Unexpected exit from test [exit code: 143]", ""), ERROR),
        (("Failed. Unexpected exit from test [exit code: 137]", ""), ERROR),
        (("Failed. Unexpected exit [exit code: 132]", "uncaught target signal 4"), ("fail", "illegal-instruction")),
        (("Error. Program timed out", ""), ERROR),
        (("", ""), ERROR),
        (thrown("java.io.IOException: No space left on device"), ERROR),
        (thrown("java.lang.OutOfMemoryError: Java heap space"), ERROR),
        (thrown("java.lang.Error: setup", cause="java.lang.NoSuchMethodException: X.y()"), ERROR),
        (thrown('java.io.IOException: Cannot run program "keytool"'), ERROR),
        ((EXIT_1, "t.sh: 2: /out/jdk/bin/keytool: not found\n"), ERROR),
        ((EXIT_1, "rvjdk agent: out of memory\n"), ERROR),
        ((EXIT_1, f"test T.m(): failure [3ms]\njava.lang.NoSuchFieldError: x{TRACE}"), ERROR),
        ((EXIT_1, f"STARTED    T::m\njava.lang.NoSuchFieldError: x{TRACE}FAILED     T::m\n"), ERROR),
        (thrown("java.lang.Error", "Command line: [java -XX:+HeapDumpOnOutOfMemoryError]"), FAILED),
        (thrown("java.lang.Error: 'OutOfMemoryError' missing from stdout"), FAILED),
        (thrown("java.lang.Error", f"as expected:\njava.lang.ClassNotFoundException: X{TRACE}"), FAILED),
        (thrown("java.lang.Error", f'Exception in thread "main" java.lang.OutOfMemoryError{TRACE}'), FAILED),
        ((EXIT_1, "bool HeapDumpOnOutOfMemoryError = false\n"), FAILED),
    ],
)
def test_only_what_ended_a_test_can_make_it_an_error(ending, expected):
    failure = judged(*ending)
    assert (failure.verdict, failure.kind) == expected


def test_a_symptom_is_the_same_for_one_fault_and_differs_for_another():
    def symptom(message, exception="RuntimeException"):
        return judged(*thrown(f"java.lang.{exception}: {message}")).symptom

    first = symptom("TestCRC32 Error: got 0x3fa9, -12 and [ab, 07] from [B@1b6d in /tmp/a/b after 31ms")
    assert first == symptom("TestCRC32 Error: got 0xb, 7 and [c1, ff, 3e] from [B@fade in /out/c after 4ms")
    assert first.startswith("RuntimeException: TestCRC32 Error: got #")
    assert len({symptom("bad tag"), symptom("bad length"), symptom("bad tag", "Error")}) == 3
    assert judged(EXIT_1, "output error at index 3").symptom == judged(EXIT_1, "output error at index 40").symptom
    assert judged(EXIT_1, "output error at index 3").symptom != judged(EXIT_1, "decode error at index 3").symptom


def concluded(suspects, control, entered=None):
    inquiry = blame.Inquiry([frozenset(entered or suspects)])
    inquiry.search(suspects, suspects, control)
    return {(result.routine, result.verdict) for result in blame.conclude(FAILURE, inquiry, suspects)}


@given(st.integers(1, 13).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), min_size=1))))
def test_exactly_the_wrong_stubs_are_blamed(case):
    stubs, wrong, runs = [f"s{n}" for n in range(case[0])], {f"s{n}" for n in case[1]}, []

    def control(off):
        runs.append(off)
        return wrong <= set(off), set(stubs) - set(off)

    assert concluded(stubs, control) == {(stub, "fail" if stub in wrong else "pass") for stub in stubs}
    assert len(wrong) > 1 or len(runs) <= 2 * len(stubs).bit_length() + 1


@pytest.mark.parametrize("stubs", [["one", "many"], ["many", "one"]])
def test_a_stub_that_only_leads_to_the_wrong_one_is_not_blamed(stubs):
    def control(off):
        ran = set() if "one" in off else set(stubs) - set(off)
        return "many" not in ran, ran

    assert concluded(stubs, control) == {("one", "pass"), ("many", "fail")}


def test_a_failure_that_stays_without_the_stubs_is_nobodys_and_lets_none_pass():
    assert concluded(["a", "b"], lambda off: (False, set())) == {(None, "fail"), ("a", "error"), ("b", "error")}


@pytest.mark.parametrize(("second", "verdict"), [(FAILURE, "fail"), (None, "error")])
def test_words_about_the_host_call_for_a_second_run(second, verdict):
    assert failures.hints_at_host(Section("main", EXIT_1, "", "child: No space left on device", 1))
    action, stubs = Action("", "T", "main T", ()), verdicts.Stubs((), (), (), ())
    first = MadeRun(action, stubs, FAILURE, hints_at_host=True)
    (result,) = blame.judge_failed_run(first, FAILURE, lambda flags: MadeRun(action, stubs, second))
    assert result.verdict == verdict


def test_jtreg_is_told_of_flags_and_not_of_agents():
    flags = ["-XX:+UseRVV", "-Xint", "-agentpath:a.so", "-Xrunjdwp:x", "--patch-module=a=b"]
    assert runner.declared_flags(flags) == ["-XX:+UseRVV", "-Xint"]


@pytest.mark.parametrize(
    ("tags", "flags", "reason"),
    [
        ("@requires vm.flagless\n * @run main T", ["-XX:+UseRVV"], "vm.flagless, and the JVM gets -XX:+UseRVV;"),
        ("@requires vm.debug &\n *   vm.flagless", ["-Xint"], "vm.flagless, and the JVM gets -Xint;"),
        ("@requires vm.debug & vm.flagless", [], "test: @requires vm.debug & vm.flagless"),
        ("@requires vm.debug | vm.flagless", ["-Xint"], "test: @requires vm.debug | vm.flagless"),
        ('@requires vm.cpu.features ~= ".*zvkn.*"', ["-XX:+UseZvkn"], "not what a flag turns on"),
        ("@ignore 123\n * @run main/manual T", [], "@ignore 123; /manual"),
    ],
)
def test_a_test_that_jtreg_leaves_out_has_its_reason(tags, flags, reason):
    conditions = description.conditions(JtregTest("T.java"), f"/* @test\n * {tags}\n */ class T {{}}", "")
    assert reason in verdicts.why_not_selected(conditions, flags)
