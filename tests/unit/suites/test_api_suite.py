"""The api suite's verdicts on what a made-up guest wrote."""

from types import SimpleNamespace

import pytest

from rvjdk.base.process import Finished
from rvjdk.intrinsics import ApiCase
from rvjdk.jvm import deaths
from rvjdk.jvm.evidence import Evidence
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubCode, StubMap
from rvjdk.jvm.watched import Watched
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.api import cases, execution
from rvjdk.suites.api.suite import ApiSuite
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run

BLOCK, CBC = "aescrypt_encryptBlock", "cipherBlockChaining_encryptAESCrypt"
CRASH = Result(None, Verdict.FAIL, Kind.CRASH, "crashed", symptom="crashes the JVM")
NULL_CALL = Result(None, Verdict.FAIL, Kind.CRASH, "crashed", symptom=deaths.CALLS_NULL)
LOWER_TIERS = ["begin 1", "end 1 1", "begin 2", "end 1 1", "begin 3"]
WRONG = ["case 1", "wrong 1 0 ff"]


@pytest.fixture
def run(monkeypatch, tmp_path):
    """The results for one stub, given the lines of the C2 tier. Only the block stub exists."""

    def results(stub, lines, death=None, entered=(BLOCK,), flag="true", earlier=LOWER_TIERS, output=""):
        def jvm(target, profile, arguments, folder, timeout, traced):
            (folder / "api.txt").write_text("".join(f"{line}\n" for line in [*earlier, *lines]))
            windows = {0: {}, 1: {}, 2: {}, 3: {name: {0} for name in entered}, 4: {}}
            return Watched(
                Finished(0, output, 0), death, Evidence(StubMap(0, 0, {BLOCK: StubCode("", 0, b"")}), windows)
            )

        monkeypatch.setattr(execution.watched, "run", jvm)
        probe = Probe({BLOCK: ""}, flags={"UseAESIntrinsics": flag})
        context = Context(None, SimpleNamespace(jvm_args=()), tmp_path, probes={Profile(): probe})
        return ApiSuite().run(context, Run("api", "standard-headers", Profile(), (stub,)), tmp_path)

    monkeypatch.setattr(execution, "java_arguments", lambda *arguments: [])
    # Equal cases must keep their own numbers.
    monkeypatch.setattr(cases, "of_seed", lambda stub, seed: [ApiCase("cipher", "AES", bytes(16), bytes(16))] * 6)
    monkeypatch.setattr(cases, "standard_file", lambda stub, seed: cases._write(cases.of_seed(stub, seed), tmp_path))
    monkeypatch.setattr(Context, "origin", lambda *arguments: None)
    monkeypatch.setattr("rvjdk.suites.casefile.save", lambda *arguments: "case.json")
    monkeypatch.setattr("rvjdk.jvm.headers.known_flags", lambda target: ())
    return results


def test_bit_n_is_case_n_for_each_symptom_and_a_crash_costs_the_rest(run):
    lines = [*WRONG, "case 2", "threw 2 BadPaddingException", "case 3", "wrong 3 0 ff", "case 4"]
    wrong, crash = run(BLOCK, lines, CRASH)
    assert wrong.failing_cases.by_symptom == {"wrong result": f"{0b1010:x}", "throws BadPaddingException": "4"}
    assert crash.failing_cases.by_symptom == {crash.symptom: f"{0b110000:x}"}
    assert wrong.failing_cases.among == crash.failing_cases.among


@pytest.mark.parametrize(
    ("lines", "options", "expected"),
    [
        (["end 6 6"], {}, []),
        (["case 0"], {"death": NULL_CALL}, [(CBC, "fail")]),
        (["case 0"], {"death": NULL_CALL, "flag": "false"}, []),
        (["case 0"], {"death": CRASH, "entered": ()}, [(CBC, "fail")]),
        (["case 0"], {"death": CRASH}, [(None, "fail")]),
        ([*WRONG, "end 6 6"], {"entered": ()}, [(CBC, "fail")]),
        ([*WRONG, "end 6 6"], {}, []),
        ([*WRONG, "end 6 6"], {"entered": (), "earlier": ["begin 1", *WRONG, *LOWER_TIERS[1:]]}, []),
        (["end 6 0"], {}, [(CBC, "error")]),
        (["unlinked"], {"death": Result(None, Verdict.ERROR), "earlier": ["begin 1"]}, []),
    ],
)
def test_a_stub_that_is_not_there_answers_only_for_its_own_callers(run, lines, options, expected):
    assert [(result.routine, result.verdict) for result in run(CBC, lines, **options)] == expected


def test_a_lost_register_is_a_fault_of_the_calling_convention(run):
    (lost,) = run(BLOCK, ["case 1", "lost 1 5", "end 6 6"])
    symptom = "destroys an argument and a floating-point register that its caller still needs in C2"
    assert (lost.verdict, lost.kind, lost.symptom) == (Verdict.FAIL, Kind.ABI, symptom)


@pytest.mark.parametrize(
    ("window", "remark", "has_gap"),
    [
        (3, "(intrinsic)", False),
        (3, "intrinsic", False),
        (2, "(intrinsic)", True),
        (3, "failed to inline (intrinsic)", True),
    ],
)
def test_an_entry_that_this_tier_did_not_inline_is_a_gap(run, window, remark, has_gap):
    output = f"rvjdk: window {window}\n  @ 6   a.B::update (0 bytes)   {remark}\nrvjdk: window {window + 1}\n"
    (passed,) = run(BLOCK, ["entry a.B::update", "end 6 6"], output=output)
    assert (passed.verdict, "a.B::update is an intrinsic in C2" in passed.gap) == (Verdict.PASS, has_gap)
