"""`rvjdk report`, and report.html in a real browser."""

import errno
import json
import os
import resource
import shutil
from dataclasses import replace

import pytest

from checks import ONE_LAYOUT, assert_refused, run_check, rvjdk
from rvjdk.base import errors
from rvjdk.base.ui import printable
from rvjdk.report import files, markdown, model
from rvjdk.results import Blame, Kind, Result, Verdict
from rvjdk.riscv.profiles import Catalog

pytestmark = pytest.mark.xdist_group("report")

CHECK = ["--suite", "stubs", "--cpu", "rv64gcv", "--cpu", "v128-ones", ONE_LAYOUT]
HOSTILE = "</script></pre><img src=x onerror=document.title='owned'> ``` | *a* @someone\x1b[2J"


@pytest.fixture(scope="module")
def sound(check):
    return check(*CHECK, "--stub", "md5_implCompress,base64_encodeBlock,ghash_processBlocks").out


@pytest.fixture(scope="module")
def faulty(check, plant):
    return check(*CHECK, *plant(md5_implCompress="tail"), "--stub", "base64_encodeBlock,ghash_processBlocks").out


def test_the_summary_has_the_verdict_the_grid_and_the_finding(faulty):
    text = rvjdk("report", faulty).stdout
    assert text.startswith(
        "### rvjdk: FAILED: 1 fault (md5_implCompress). 2 stubs tested on 2 profiles: 1 right, 1 wrong. "
    )
    assert "| md5_implCompress | pass | **FAIL** |\n" in text
    assert "again: rvjdk check --jdk 26 --cpu v128-ones" in text


def test_guest_output_stays_text_in_markdown(sound):
    report = model.load(sound)
    failure = Result("md5_implCompress", Verdict.FAIL, Kind.CRASH, HOSTILE, profile="rv64gcv", suite="stubs")
    text = markdown.summary(
        replace(report, results=[failure, replace(failure, verdict=Verdict.ABSENT, profile="v128-ones")])
    )
    assert "````\nseen in stubs () on rv64gcv\n</script>" in text
    assert r"\</script\>\</pre\>\<img" in text


def test_compare_says_what_broke_what_was_fixed_and_what_code_changed(sound, faulty):
    broke, fixed, same = (
        rvjdk("report", "--compare", *pair) for pair in ((sound, faulty), (faulty, sound), (sound, sound))
    )
    assert "**Broke**\n\n- md5_implCompress in stubs: pass, now wrong-result, on v128-ones\n" in broke.stdout
    assert "**Code changed**\n\n- md5_implCompress: " in broke.stdout
    assert "base64" not in broke.stdout
    assert "**Fixed**\n\n- md5_implCompress in stubs: " in fixed.stdout
    assert "wrong-result" not in fixed.stdout
    disclosed = rvjdk("report", "--compare", faulty, sound, "--disclose")
    assert "**Fixed**\n\n- md5_implCompress in stubs: wrong-result, now pass" in disclosed.stdout
    assert "No verdict and no stub's code changed" in same.stdout
    assert [finished.returncode for finished in (broke, fixed, same)] == [1, 0, 0]


@pytest.mark.slow
def test_code_that_only_moved_has_not_changed(check):
    arguments = ["--suite", "stubs", "--cpu", "zba", "--stub", "updateBytesCRC32,updateBytesCRC32C", "--jdk", "patched"]
    runs = [check(*arguments, "--backend", backend) for backend in ("user", "system")]
    assert not runs[0].report["code"].keys() & runs[1].report["code"].keys()
    assert "no stub's code changed" in rvjdk("report", "--compare", *(run.out for run in runs)).stdout


def test_a_truncated_or_foreign_report_is_refused(sound, tmp_path):
    whole = (sound / "report.json").read_text()
    for content, words in {
        whole[: len(whole) // 2]: "cut short",
        '{"tests": []}': "not a valid report",
        "[1]": "not a valid report",
        json.dumps({**json.loads(whole), "results": [{"verdict": "fine"}]}): "not a valid report",
        json.dumps({**json.loads(whole), "format": 3}): "has format 3",
    }.items():
        (tmp_path / "report.json").write_text(content)
        assert_refused(rvjdk("report", tmp_path), words)
    assert_refused(rvjdk("report", tmp_path / "nowhere"), "cannot read")


def test_a_write_that_fails_is_named_and_loses_no_earlier_report(tmp_path):
    """A limit on the size of files stands in for a full disk, since mounting one needs root."""
    arguments = ["--suite", "stubs", "--cpu", "rv64gc", "--stub", "md5_implCompress"]
    first = run_check(tmp_path, *arguments).report
    for _ in range(2):
        limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))}
        finished = rvjdk("check", *arguments, "--out", tmp_path, **limit)
        assert (finished.returncode, "Traceback" in finished.stderr) == (3, False)
        assert f"File too large: {tmp_path}" in finished.stderr
    assert json.loads((tmp_path / "report.json").read_text()) == first


@pytest.mark.parametrize(("number", "status"), [(errno.ENOSPC, 3), (errno.EDQUOT, 3), (errno.EACCES, 2)])
def test_a_full_disk_under_a_new_folder_is_no_bad_argument(number, status):
    assert errors.unwritable("--out x", OSError(number, "no")).exit_status == status


def test_a_read_only_folder_is_refused():
    """Not even root can write to /proc."""
    assert_refused(rvjdk("check", "--out", "/proc/rvjdk-out"), "cannot write to --out")


@pytest.fixture(scope="module")
def browser():
    # Here, since each worker would wait for it while it collects.
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("RVJDK_CHROMIUM") or shutil.which("chromium")
    assert chromium, "install chromium, or name it in RVJDK_CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, folder):
    page = browser.new_context(offline=True).new_page()
    page.problems = []
    page.on("pageerror", lambda error: page.problems.append(error))
    page.on("console", lambda message: page.problems.append(message.text))
    page.on("request", lambda request: request.url.endswith("report.html") or page.problems.append(request.url))
    page.goto((folder / "report.html").as_uri())
    return page


def grid_of(page):
    return [row.split() for row in page.locator("#grid tbody tr").all_inner_texts()]


@pytest.mark.slow
def test_the_page_has_the_grid_the_finding_and_the_code(browser, faulty):
    page = opened(browser, faulty)
    assert page.inner_text("h1").startswith("FAILED: 1 fault")
    assert grid_of(page) == [
        ["ghash_processBlocks", "-", "-"],
        ["md5_implCompress", "pass", "FAIL"],
        ["base64_encodeBlock", "pass", "pass"],
    ]
    assert all(words in page.inner_text(".finding") for words in ("expected ", "got ", "rvjdk debug --case"))
    page.click("#grid td.fail button")
    assert "wrong state, in " in page.inner_text("#cell")
    page.click("#code >> text=base64_encodeBlock")
    page.click("#code details[open] details summary")
    assert "vlseg3e8.v" in page.inner_text("#code .listing")
    assert page.problems == []


@pytest.mark.slow
def test_source_stands_beside_its_instruction_and_stays_text(browser, sound, tmp_path):
    report, line = model.load(sound), f"/{HOSTILE}/a.cpp:7"
    key = report.profiles["rv64gcv"].code["md5_implCompress"]
    code = model.Code("md5_implCompress", "", ["+0x0 nop", "+0x2 ret"], [(line, HOSTILE)], [[0], [0]])
    blamed = (Blame("+0x0 nop", (line,), (HOSTILE,)),)
    bad = Result("md5_implCompress", Verdict.FAIL, Kind.CRASH, profile="rv64gcv", suite="stubs", blamed=blamed)
    files.write(replace(report, out=str(tmp_path), code={key: code}, results=[bad]))
    page = opened(browser, tmp_path)
    for fold in ("#grid td.fail button", "#cell summary", "#code summary", "#code details details summary"):
        page.click(fold)
    first = ["+0x0 nop", printable(line), printable(HOSTILE)]
    for part, cells in {".finding": first, "#cell": first, "#code": [*first, "+0x2 ret", "", ""]}.items():
        page.wait_for_selector(f"{part} .listing")
        assert page.locator(f"{part} td").all_text_contents() == cells
    page.click(".finding .place")
    assert page.evaluate("getSelection().toString()") == printable(line)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert (page.locator("img").count(), page.problems) == (0, [])


@pytest.mark.slow
def test_the_filters_work_on_the_full_matrix_and_guest_output_stays_text(browser, sound, tmp_path):
    report, profiles = model.load(sound), Catalog().matrix("full").profiles
    template = report.profiles["rv64gcv"]
    good = Result("updateBytesCRC32", Verdict.PASS, suite="stubs")
    bad = replace(good, verdict=Verdict.FAIL, kind=Kind.CRASH, detail=HOSTILE, reproduce=HOSTILE)
    results = [replace(bad if p.has_vector and "zvbc" not in p.extensions else good, profile=p.name) for p in profiles]
    results += [replace(good, routine="md5_implCompress", suite="api", profile=p.name) for p in profiles]
    cpus = {profile.name: replace(template, spec=profile.spec) for profile in profiles}
    files.write(replace(report, out=str(tmp_path), profiles=cpus, results=results))
    page = opened(browser, tmp_path)
    assert grid_of(page) == [["updateBytesCRC32", "pass", "FAIL"], ["md5_implCompress", "pass", "pass"]]
    assert "512 profiles with V" in page.inner_text("#groups")
    page.click("#grid td.fail button")
    assert all(HOSTILE[:50] in page.inner_text(place) for place in ("#cell", ".finding"))
    page.fill("#profile", "v -zvbc vlen=256")
    assert page.inner_text("#shown") == "2 of 2 stubs, 128 of 1032 profiles"
    page.select_option("#verdict", "fail")
    assert grid_of(page) == [["updateBytesCRC32", "FAIL"]]
    page.select_option("#verdict", "")
    page.select_option("#suite", "api")
    assert grid_of(page) == [["md5_implCompress", "pass"]]
    page.fill("#stub", "crc")
    assert (grid_of(page), page.locator("img").count(), page.problems) == ([], 0, [])
