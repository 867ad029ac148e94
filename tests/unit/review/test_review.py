"""How far an edit reaches, what a review runs, and what it concludes."""

from dataclasses import replace

import pytest

import gittrees
from gittrees import GENERATOR
from reports import report_of, result
from rvjdk.check import layout
from rvjdk.check.auto.answers import Variant
from rvjdk.check.plan import Job
from rvjdk.jvm.probe import Probe
from rvjdk.report import comparison, disclosure, markdown
from rvjdk.report.diff import diff
from rvjdk.review import checks, reach, scope
from rvjdk.review.stub_table import timings
from rvjdk.suites.protocol import SuiteTest
from rvjdk.tools.build import tree
from rvjdk.tools.build.history import History
from surveys import aes, crc, surveyed

ASSEMBLER = "src/hotspot/cpu/riscv/macroAssembler_riscv.cpp"
METHODS = "".join(
    f"void MacroAssembler::{name}(Register r) {{\n  {body};\n}}\n"
    for name, body in (("fold", "xorr(r, r, 1)"), ("kernel_crc", "fold(r)"), ("fill", "sd(r, 2)"))
)
MORE_FILES = {
    ASSEMBLER: f"static int table[] = {{3}};\n{METHODS}",
    "src/hotspot/cpu/riscv/macroAssembler_riscv.hpp": "void fold(Register r);\nvoid kernel_crc(Register r);\n",
    "src/hotspot/cpu/riscv/riscv.ad": "__ fill(r);\n",
    "src/hotspot/share/opto/library_call.cpp": "#define LENGTH 4\nint length = LENGTH;\n",
    "src/java.base/share/classes/CRC32.java": 'class CRC32 { String s = "a b"; }\n',
}
POLY, MD5 = "poly1305_processBlocks", "md5_implCompress"


@pytest.fixture
def source(tmp_path):
    return gittrees.create(tmp_path / "my jdk", MORE_FILES)


def test_a_commits_source_is_read_whatever_the_index_says(source):
    history, before = History(source), tree.scan(source)
    gittrees.git(source, "update-index", "--assume-unchanged", GENERATOR)
    gittrees.write(source, {GENERATOR: "edited\n", "src/new.cpp": "", "test/Test.java": ""})
    (source / ASSEMBLER).unlink()
    untouched = gittrees.snapshot(source)
    base = history.tree_at(history.commit(" HEAD ", "--base"), history.working_tree())
    assert list(base.hashes.items()) == list(before.hashes.items())
    assert base.read(ASSEMBLER).decode() == MORE_FILES[ASSEMBLER]
    assert gittrees.snapshot(source) == untouched


@pytest.mark.parametrize(
    ("file", "old", "new", "reaches"),
    [
        (GENERATOR, "  __ addi", "\n    // A comment.\n    __ addi", "nothing"),
        (GENERATOR, "a0, 1", "a0, 2", "stubs"),
        (ASSEMBLER, "r, r, 1", "r, r, 2", "stubs"),
        (ASSEMBLER, "sd(r, 2)", "sd(r, 4)", "anything"),
        (ASSEMBLER, "{3}", "{4}", "anything"),
        ("src/hotspot/share/opto/library_call.cpp", "LENGTH 4", "LENGTH 8", "anything"),
        ("src/hotspot/share/opto/library_call.cpp", "4\n", "4 ", "anything"),
        ("src/java.base/share/classes/CRC32.java", "a b", "a  b", "anything"),
        ("src/java.base/share/classes/CRC32.java", "{ S", "{ /* Why. */ S", "nothing"),
        ("src/hotspot/cpu/riscv/riscv.ad", "fill", "fold", "anything"),
    ],
)
def test_how_far_an_edit_reaches(source, file, old, new, reaches):
    base = tree.scan(source)
    found = reach.find_reach(base, base.changed({file: base.read(file).replace(old.encode(), new.encode())}))
    assert found.edited == [file]
    assert ("anything" if found.outside else "stubs" if found.meaningful else "nothing") == reaches


def test_only_the_variant_that_changed_is_tested():
    def edited(cpu):
        variant = crc(cpu)
        return replace(variant, key="new") if variant and variant.key == "tables True 256" else variant

    base, head = surveyed(crc=crc, aes=aes), surveyed(crc=edited, aes=aes)
    assert scope.changed_stubs(base, head, ["crc", "aes"], {}) == ["crc"]
    places = scope.changes(base, head, ["crc"], {}, is_strict=False).places["crc"]
    assert {(cpu.isa, cpu.vlen) for cpu in places} == {("rv64gcv_zba", 256)}


def test_a_stub_that_leaves_some_cpus_has_changed():
    base = surveyed(stub=lambda cpu: Variant("same"))
    head = surveyed(stub=lambda cpu: None if "zbb" in cpu.extensions else Variant("same"))
    places = scope.changes(base, head, ["stub"], {}, is_strict=False).places
    assert [cpu.isa for cpu in places["stub"]] == ["rv64gc_zbb"]


def test_a_variant_with_other_tables_is_tested_like_new_code():
    base, head, tables = surveyed(crc=crc, aes=aes), surveyed(crc=crc, aes=aes), {"crc": [Variant("scalar")]}
    assert scope.changed_stubs(base, head, ["crc", "aes"], tables) == ["crc"]
    places = scope.changes(base, head, ["crc"], tables, is_strict=False).places["crc"]
    assert {cpu.isa for cpu in places} == {"rv64gc_zba"}


PASS, ABSENT, ERROR = (result(POLY, verdict) for verdict in ("pass", "absent", "error"))
WRONG = result(POLY, "fail", "wrong-result", symptom="wrong result", detail="block of 0xFF")
KNOWN = result(POLY, "known", "wrong-result", symptom="wrong result", detail="block of 0xFF", defect="lost-carry")
CRASH = result(POLY, "fail", "crash")


@pytest.mark.parametrize(("old", "is_spared"), [(PASS, True), (WRONG, False), (ERROR, False)])
def test_the_base_is_spared_an_upstream_test_only_if_direct_calls_show_the_break(old, is_spared):
    upstream = replace(WRONG, suite="jtreg", test="Poly1305UnitTestDriver")
    head = [WRONG, upstream, replace(upstream, profile="rv64gc"), replace(upstream, routine=None)]
    assert checks.explained_by_direct_calls([report_of(old)], [report_of(*head)]) == [upstream] * is_spared


@pytest.mark.parametrize(
    ("changed", "new", "needed"),
    [
        ([], PASS, set()),
        ([POLY], replace(ABSENT, suite="api"), {("stubs", POLY), ("timing", POLY), ("api", POLY)}),
        ([POLY], PASS, {("stubs", POLY), ("timing", POLY)}),
        ([], replace(WRONG, suite="api"), {("api", POLY)}),
        ([], replace(WRONG, suite="api", profile="elsewhere"), set()),
        ([], replace(CRASH, suite="jtreg", routine=None), {("jtreg", POLY), ("jtreg", MD5)}),
    ],
)
def test_the_base_runs_what_changed_and_what_the_new_jdk_fails(changed, new, needed):
    (profile,) = scope.named([PASS.profile])
    pairs = {(suite, stub) for suite in ("stubs", "timing", "api", "jtreg") for stub in (POLY, MD5)}
    assert checks.needed_of_base({profile: pairs}, changed, [new]) == {profile: needed}


@pytest.mark.parametrize(
    ("base", "new", "needed"),
    [
        (Probe(), WRONG, set()),
        (Probe(), ABSENT, set()),
        (Probe({POLY: "code"}), ABSENT, {"stubs", "api"}),
        (Probe(failure=CRASH), WRONG, {"stubs", "api"}),
        (Probe(flags={"UsePoly1305Intrinsics": "true"}), WRONG, {"api"}),
        (Probe(), KNOWN, {"stubs"}),
        (Probe(), replace(CRASH, routine=None), {"stubs"}),
    ],
)
def test_the_base_is_not_tested_for_a_stub_that_it_lacks(base, new, needed):
    (profile,) = scope.named([PASS.profile])
    left = checks.without_absent({profile: {("stubs", POLY), ("api", POLY)}}, [new], lambda cpu: base)
    assert {suite for suite, _ in left[profile]} == needed


def test_a_fault_of_a_stub_that_the_base_never_ran_broke():
    assert diff([], [report_of(WRONG)], [POLY]).broke == [WRONG]


def jobs_of(suites):
    (profile,) = scope.named(["max"])
    return [Job(suite, SuiteTest(str(n), str(n), (), ()), profile, {}) for n, suite in enumerate(suites.split())]


@pytest.mark.parametrize(
    ("done", "workers", "is_time"),
    [([1, 2], 2, True), ([2], 2, False), ([2], 3, True), ([0, 1], 2, False), ([1, 2], 1, False), ([0, 1, 2], 2, False)],
)
def test_the_base_starts_early_only_on_an_idle_worker_and_with_all_direct_results(done, workers, is_time):
    jobs = jobs_of("jtreg jtreg api timing")
    assert checks.only_long_tests_are_left(jobs, [jobs[n].key for n in done], workers) == is_time


@pytest.mark.parametrize(
    ("suites", "workers", "order"),
    [
        ("jtreg api stubs timing", 2, "0312"),
        ("jtreg jtreg jtreg stubs timing", 2, "03142"),
        ("jtreg api stubs", 2, "012"),
        ("jtreg api stubs timing", 1, "0123"),
        ("api api stubs timing", 2, "0123"),
    ],
)
def test_no_long_job_waits_behind_an_upstream_test(suites, workers, order):
    assert "".join(job.test.title for job in layout.interleave_long_jobs(jobs_of(suites), workers)) == order


def test_a_public_summary_withholds_only_what_is_both_old_and_a_risk():
    checksum = result("updateBytesCRC32", "known", "wrong-result", detail="640 bytes", defect="tail")
    report = report_of(KNOWN, checksum, result(MD5, "fail", "wrong-result", detail="64 bytes"))
    public = markdown.summary(report)
    assert ("0xFF" in public, "lost-carry" in public, disclosure.WHY in public) == (False, False, True)
    assert ("640 bytes" in public, "64 bytes" in public) == (True, True)
    assert "0xFF" in markdown.summary(report, discloses=True)
    pair = report_of(KNOWN), report_of(PASS)
    fixed = comparison.render_comparison(*pair, diff(pair[:1], pair[1:]))
    assert ("lost-carry" in fixed, "rv64gcv" in fixed, disclosure.WHY in fixed) == (False, False, True)
    assert "lost-carry" in comparison.render_comparison(*pair, diff(pair[:1], pair[1:]), discloses=True)


@pytest.mark.parametrize(
    ("base", "head", "discloses", "shown"),
    [
        ("fail", "fail", False, ["withheld", "withheld"]),
        ("fail", "pass", False, ["withheld", "no leak"]),
        ("pass", "fail", False, ["no leak", "leaks"]),
        ("fail", "fail", True, ["leaks", "leaks"]),
    ],
)
def test_the_table_of_changes_withholds_an_old_leak(base, head, discloses, shown):
    outcomes = {"fail": result(POLY, "fail", "timing-leak"), "pass": PASS}
    before, after = ([report_of(replace(outcomes[side], suite="timing"))] for side in (base, head))
    assert timings(before, after, POLY, discloses=discloses) == shown
