"""`rvjdk review --source` on the real JDK, with real builds, where master has moved on.

The tree is the patched JDK's, so the compiler's cache has all of its objects but the stubs' generator.
"""

import json
import re
import uuid

import pytest

import gittrees
import seriestree
from checks import rvjdk
from gittrees import GENERATOR, git
from rvjdk.review import reach
from rvjdk.tools.build import Request, build, builder, compiled_files, patches
from rvjdk.tools.build.history import History

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]

ADLER = "updateBytesAdler32"
FLAGS = "src/hotspot/cpu/riscv/vm_version_riscv.cpp"
ZGC = "src/hotspot/cpu/riscv/gc/z/zAddress_riscv.cpp"
ZGC_INCLUDE = '#include "runtime/os.hpp"'
SMALL = "src/hotspot/share/utilities/formatBuffer.cpp"


def edited(source, name, old, new):
    text = (source / name).read_text()
    assert text.count(old) == 1
    return {name: text.replace(old, new)}


def commit(source, message, files):
    """`git add --all` would look at each of 70,000 files."""
    gittrees.write(source, files)
    git(source, "commit", "--quiet", "--message", message, "--", *files)


@pytest.fixture(scope="module")
def source():
    """At the tag `fork` Adler32 has JDK 26's defect, so that a review could take its loss for a fix."""
    folder = seriestree.fresh_tree()
    commit(folder, "The fork", edited(folder, GENERATOR, "__ slliw(s2, s2, 16);", "__ slli(s2, s2, 16);"))
    git(folder, "tag", "--force", "fork")
    start = "void VM_Version::initialize() {\n"
    commit(folder, "Only on master", edited(folder, FLAGS, start, f"{start}  UseNewCode = true;\n"))
    return folder


def review_branch(source, out, name, old, new):
    git(source, "checkout", "--quiet", "-B", "topic", "fork")
    commit(source, "Mine", edited(source, name, old, new))
    finished = rvjdk("review", "--source", source, "--base", "master", "--stub", ADLER, "--suite=stubs", "--out", out)
    assert (out / "review.json").exists(), finished.stderr
    return finished, json.loads((out / "review.json").read_text())


def test_a_branch_that_loses_a_stub_broke_it_and_is_not_charged_with_masters_commit(source, tmp_path):
    condition = "if (UseAdler32Intrinsics) {"
    finished, found = review_branch(source, tmp_path, GENERATOR, condition, condition.replace(")", " && false)"))
    assert (finished.returncode, found["outcome"]) == (1, "broke"), finished.stdout
    assert (found["changed"], found["broke"], found["fixed"], found["already_broken"]) == ([ADLER], [ADLER], [], [])
    assert found["base"].endswith(" The fork")
    assert found["outside"] == []
    assert "vm_version" not in (tmp_path / "review.md").read_text()
    assert re.findall(r"(?m)^\[(\d)/8\] \w", finished.stderr) == list("12345678")


def test_a_file_that_the_build_leaves_out_is_never_passed(source, tmp_path):
    # No cache has this branch's JDK.
    finished, found = review_branch(source, tmp_path, ZGC, ZGC_INCLUDE, f"{ZGC_INCLUDE}\nint n{uuid.uuid4().hex};")
    assert (finished.returncode, found["outcome"]) == (3, "incomplete"), finished.stdout
    assert (found["not_compiled"], found["gate"]["verdict"], found["gate"]["compiled"]) == ([ZGC], "pass", [ZGC])


def test_a_new_warning_and_a_syntax_error_in_a_zgc_file_are_reported_with_their_lines(source, tmp_path):
    git(source, "checkout", "--quiet", "--force", "-B", "topic", "fork")
    texts = {name: (source / name).read_text() for name in (ZGC, SMALL)}
    warned = "#ifdef ASSERT\nbool is_less(int a, unsigned b) { return a < b; }\n#endif\n"
    commit(source, "Mine", {ZGC: f"{texts[ZGC]}int typo = 1 2;\n", SMALL: texts[SMALL] + warned})
    finished = rvjdk("review", "--source", source, "--base", "master", "--out", tmp_path)
    assert finished.returncode == 1, finished.stdout + finished.stderr
    found = json.loads((tmp_path / "review.json").read_text())
    expected = [(ZGC, texts[ZGC].count("\n") + 1, "error"), (SMALL, texts[SMALL].count("\n") + 2, "warning")]
    assert [(one["file"], one["line"], one["severity"]) for one in found["gate"]["diagnostics"]] == expected
    for name, line, _ in expected:
        assert f"{source / name}:{line}:" in finished.stdout
        assert f"{name.rpartition('/')[2]}:{line}" in (tmp_path / "review.md").read_text()


def test_a_jdk_from_the_cache_says_what_was_compiled_even_if_it_kept_no_list(source):
    history, request = History(source), Request(source=source)
    working = history.working_tree()
    recorded = compiled_files(request, working)
    assert {GENERATOR, "src/hotspot/cpu/riscv/riscv_v.ad", "src/hotspot/cpu/riscv/assembler_riscv.hpp"} <= recorded
    assert ZGC not in recorded
    entry = build(request, working).parent
    for name in ("compiled.json", ".rvjdk-contents.json"):
        (entry / name).unlink(missing_ok=True)
    assert compiled_files(request, working) == recorded


@pytest.mark.parametrize(
    ("name", "outside", "stubs"),
    [("assembler-crypto", [], set()), ("aes-ctr", [], {"counterMode_AESCrypt"}), ("rva-profile-flags", [FLAGS], None)],
)
def test_how_far_a_patch_of_the_series_reaches(name, outside, stubs):
    series = Request().load_patches()
    number = next(number for number, patch in enumerate(series) if name in patch.path.name)
    found = reach.find_reach(*(patches.apply(builder.stock_source(), series[:end]) for end in (number, number + 1)))
    assert (found.outside, found.stubs) == (outside, stubs)
