"""review.md as a reader of a pull request gets it: short, with no local path, no prose and no mention."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from pages import open_lines, rendered, row_of
from reports import report_of, result, review_of
from rvjdk.base import cache
from rvjdk.check.auto.answers import Variant
from rvjdk.check.auto.space import Space
from rvjdk.check.auto.survey import Survey
from rvjdk.intrinsics import registry
from rvjdk.jvm import buffers
from rvjdk.jvm.lines import Line
from rvjdk.report import local_paths
from rvjdk.report.model import Cpu
from rvjdk.results import Blame, Result, Verdict
from rvjdk.review import audience, excerpt, outcome, page
from rvjdk.review.code_diff import Measure
from rvjdk.review.excerpt import Row
from rvjdk.review.huge_calls import HugeCall
from rvjdk.review.java_counts import BesideJava
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites import misalignment
from rvjdk.tools.build.history import Revision
from rvjdk.tools.build.upstream_gate.model import Diagnostic, GateResult

CTR, MD5 = "counterMode_AESCrypt", "md5_implCompress"
GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
TREE = Path("/home/ann lee/my_jdk [2]")
LONG = "rv64gcv_zvkb_zvkned_zvknhb_zvkt,vlen=256,fill=ones,misaligned_scalar=trap,misaligned_vector=trap"
CPU = Catalog().cpu(LONG)
BLAME = Blame("+0x79a ld t5,0(a3)", (f"{TREE}/{GENERATOR}:2671", f"{TREE}/{GENERATOR}:2800"), ("  __ ld(t5, c);", ""))


def on_long_cpu(*results):
    report = report_of(*(replace(one, profile=LONG) for one in results))
    return replace(report, profiles={LONG: Cpu(LONG, "", "rv64", [], [], {one.routine: "a" for one in results}, [])})


def with_commits(review, subject="Add CTR", branch="ctr"):
    commits = Revision("b" * 40, "Before", "origin/master"), Revision("c" * 40, subject, branch, has_edits=True)
    return replace(review, subject=replace(review.subject, base_commit=commits[0], head_commit=commits[1]))


@pytest.fixture
def first_try():
    fault = result(CTR, "fail", "misaligned", symptom="misaligned ld", resembles="old-ctr", blamed=(BLAME,))
    test = replace(fault, suite="jtreg", test="TestAESMain", shortened=("40 iterations in place of 100,000",))
    old = result(MD5, "known", "misaligned", defect="old-md5")
    head = replace(on_long_cpu(fault, test, old), defects={"old-ctr": "A model's words."})
    review = with_commits(review_of(on_long_cpu(old), head, [CTR]))
    review.places[CTR], review.audiences[CTR] = [CPU], "all CPUs with Zvkned"
    review.measures.append(Measure(CTR, LONG, (None, 422), 1024, (None, 631), [Row("+  nop", 0)]))
    review.beside_java[CTR] = BesideJava(CPU, 1024, 45_000, 750)
    review.huge.made.append(HugeCall(CTR, LONG, 1 << 20, "its callers"))
    return review


def test_the_first_screen_has_the_commits_the_stub_its_lines_and_what_did_not_run(first_try):
    text = page.text(first_try, folders=[TREE])
    shown = "\n".join(open_lines(text))
    wanted = ["BROKE", "b" * 10, "c" * 10, "not committed", f"`{GENERATOR}:2671`", "40 iterations in place of 100,000"]
    assert [words for words in (*wanted, "tier1", "fastdebug", "board") if words not in shown] == []
    stub, variants, _, _, _, speed = row_of(text, CTR)
    assert (stub, variants) == (f"{CTR} new, broke", "for all CPUs with Zvkned; tested on 1 CPU (VLEN 256)")
    assert speed == "60.0x fewer instructions than Java; 45,000 → 750, for 1,024 bytes"
    assert len(open_lines(text)) <= 40
    assert f"{GENERATOR}:2671  __ ld(t5, c);" in text


def test_a_long_profile_name_stands_only_in_a_listing(first_try):
    document = rendered(page.text(first_try))
    for block in document("pre"):
        block.decompose()
    assert "rv64" not in document.get_text()


def test_an_unrelated_defect_is_only_counted_and_no_defect_is_explained(first_try):
    for discloses in (False, True):
        text = page.text(first_try, discloses=discloses)
        assert "1 defect outside the change" in text
        assert not re.search("md5|old-ctr|A model", text)


def test_fastdebug_is_missed_only_without_debug(first_try):
    ran, not_run = page.text(replace(first_try, is_debug=True)).split("#### Not run")
    assert ("fastdebug" in ran, "fastdebug" in not_run) == (True, False)


def test_advice_stays_off_the_page(tmp_path):
    (tmp_path / "stub-buffers.log").write_text("StubRoutines (compiler stubs) [0x10, 0x20] used: 24, free: -8")
    death = buffers.with_overflow(Result(None, Verdict.FAIL, detail="the JVM crashed"), tmp_path, 26)
    text = page.text(review_of(None, report_of(replace(death, suite="stubs", profile="rv64gc"))))
    assert ("overflows by 8 bytes" in text, "raise the" in death.detail, "raise the" in text) == (True, True, False)


@pytest.mark.parametrize(
    ("executed", "speed"),
    [
        ([(1000, 800)], "instructions: 1,000 → 800 (-20.0%); for 1,024 bytes"),
        ([(1000, 1050), (500, 400)], "instructions: -20.0% to +5.0%; for 1,024 bytes"),
        ([(None, 400)], "400 instructions for 1,024 bytes; nothing to compare with"),
        ([(1000, None)], "not measured"),
    ],
)
def test_speed_beside_the_base_hides_no_loss(executed, speed):
    review = review_of(report_of(result(MD5, "pass")), report_of(result(MD5, "pass")), [MD5])
    review.measures += [Measure(MD5, "rv64gc", (9, 9), 1024, pair, [Row("+  nop", 0)]) for pair in executed]
    assert row_of(page.text(review), MD5)[-1] == speed


@pytest.mark.parametrize("state", ["broke", "error", "incomplete", "nothing-broke", "no-change"])
def test_no_outcome_names_a_local_folder(state):
    folders = [TREE, cache.root(), Path.home(), Path.cwd(), Path(tempfile.gettempdir()), Path("/mnt/unheard/of")]
    paths = " ".join(f"see '{folder}/secret-folder/a.log' -I{folder}/secret-folder/b" for folder in folders)
    passed = result(CTR, "pass")
    fault = result(CTR, "fail", "misaligned", detail=paths, symptom=paths, blamed=(BLAME,))
    results = {"broke": [fault], "error": [result(CTR, "error", detail=paths)]}.get(state, [passed])
    review = review_of(report_of(passed), report_of(*results), [] if state == "no-change" else [CTR])
    review.subject = replace(review.subject, caveats=(paths,), head_title=paths)
    review.configure_options = (f"--with-sysroot={TREE}",)
    if state == "incomplete":
        review.why_no_upstream_tests = paths
    if state == "broke":
        review.gate = GateResult(diagnostics=(Diagnostic(GENERATOR, 3, 1, "error", paths),))
    assert outcome.decide(review) == state
    text = page.text(review, discloses=True, folders=[TREE])
    assert "a.log" in text
    assert re.findall(r"secret-folder|ann lee|my.?_jdk|unheard", text) == []


@pytest.mark.parametrize(
    "text",
    [
        "AES/CTR/NoPadding",
        "a / b // c /* d */",
        "</sub></details>",
        "see /proc/cpuinfo",
        "https://a.org/b/c",
        GENERATOR,
    ],
)
def test_what_is_no_local_path_stays(text):
    assert local_paths.without_folders(text, ["/", "/src", "/a", "relative"]) == text


def test_a_users_text_stays_text_and_mentions_nobody(first_try):
    nasty = "@ann `` </details> <img src=x> | [a](b) **c** ```"
    review = with_commits(first_try, nasty, nasty)
    review.gate = GateResult(diagnostics=(Diagnostic(nasty, 3, 1, "warning", f"{nasty}\n# d"),))
    review.outside, review.subject = [nasty], replace(review.subject, not_compiled=(nasty,))
    line = Line(GENERATOR, 1, "f", Path(GENERATOR))
    review.measures[0] = replace(review.measures[0], rows=[Row(f"+{nasty}", 0), Row("```")], chains={0: (line,)})
    document = rendered(page.text(review))
    assert nasty in [code.get_text() for code in document("code")]
    assert (document(["img", "a", "h1"]), len(document("details"))) == ([], 3)
    for code in document("code"):
        code.decompose()
    assert "@ann" not in document.get_text()


def test_a_change_to_every_stub_stays_short_and_fits_a_comment():
    stubs, wordy = list(registry.stubs()), "\n".join(["é" * 900] * 30)
    blames = tuple(replace(BLAME, lines=(f"/a/{GENERATOR}:{n}",) * 6, texts=("x" * 500,) * 6) for n in range(1, 13))
    faults = [result(stub, "fail", "misaligned", detail=wordy, blamed=blames) for stub in stubs[1:]]
    review = review_of(None, report_of(*faults), stubs)
    review.gate = GateResult(diagnostics=tuple(Diagnostic(GENERATOR, n, 1, "warning", wordy) for n in range(200)))
    review.measures += [Measure(s, "rv64gc", (9, 9), 1024, (9, 8), [Row("+  nop" * 20, 0)] * 99) for s in stubs]
    text = page.text(review)
    assert len(text.encode()) < 65_536
    assert len(open_lines(text)) <= 50
    assert all(row_of(text, stub) for stub in stubs[1:2])
    assert all(words in "".join(open_lines(text)) for words in ("Compiler warning", "FAIL"))


def test_a_listing_shows_the_loop_with_its_source(tmp_path):
    (tmp_path / "a.cpp").write_text("  __ vaesem_vs(v1, v2);\n")
    rows = [Row(f"+  op{n}", n) for n in range(300)]
    times = dict.fromkeys(range(250), 1) | dict.fromkeys(range(200, 210), 16)
    chains = dict.fromkeys((200, 201), (Line(GENERATOR, 1, "f", tmp_path / "a.cpp"),))
    shown = excerpt.make_excerpt(rows, times, chains)
    assert [shown[0], shown[-1]] == ["@@ 197 lines before @@", "@@ 87 lines after @@"]
    assert shown[4:6] == ["+  op200    16x  stubGenerator_riscv.cpp:1  __ vaesem_vs(v1, v2);", "+  op201    16x"]


@pytest.mark.parametrize(
    ("is_changed", "words"),
    [
        (lambda cpu: True, "all CPUs"),
        (lambda cpu: "zbb" not in cpu.extensions, "all CPUs without Zbb"),
        (lambda cpu: cpu.has_vector and "zbb" in cpu.extensions, "all CPUs with V and Zbb"),
        (lambda cpu: cpu.misaligned_scalar == "fast", "all CPUs with fast misaligned scalar access"),
        (lambda cpu: cpu.has_vector and cpu.vlen == 256, "some CPUs with V"),
        (lambda cpu: bool({"zba", "zbb"} & cpu.extensions), "some CPUs"),
    ],
)
def test_the_cpus_that_a_change_reaches(is_changed, words):
    space = Space(["UseRVV", "UseZba", "UseZbb"])

    def survey(variant):
        return Survey(space, [MD5], lambda cpus: {cpu: {MD5: Variant(variant(cpu))} for cpu in cpus})

    base, head = survey(lambda cpu: "old"), survey(lambda cpu: "new" if is_changed(cpu) else "old")
    assert audience.describe_audience(base, head, {}, MD5) == words


def test_a_test_that_fails_by_a_misaligned_access_is_still_said_to_be_shortened(tmp_path, monkeypatch):
    site = SimpleNamespace(routine=MD5, instruction="+0x4 lw t0,0(a0)", address=1)
    monkeypatch.setattr(misalignment.misaligned, "below", lambda folder, but: [site])
    passed = result(MD5, "pass", shortened=("100 iterations",))
    (fault,) = misalignment.with_misaligned(SimpleNamespace(direct_calls=None), CPU, [passed], tmp_path)
    assert (fault.verdict, fault.shortened) == ("fail", passed.shortened)
