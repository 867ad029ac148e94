"""`quad_keccak`, planted in Debian's JDKs. benchmarks/quad_keccak.py has one that a real build generates."""

import os
import re
import subprocess

import pytest

from checks import ONE_LAYOUT, rvjdk
from paths import DATA
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.jvm.absence import NO_SUCH_STUB
from rvjdk.jvm.recent import find_too_recent, narrow_sets
from rvjdk.tools import jdk, toolchain

STUB = "quad_keccak"
ONLY = ["--cpu", "rv64gc_zkt", "--stub", STUB, ONE_LAYOUT]


@pytest.fixture(scope="module")
def planted(check, tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "libquad.so"
    guestcode.compile_library([DATA / "faults/quad_keccak.c"], library)
    return lambda design, suites, release=27: check(
        "--jdk", release, "--suite", suites, *ONLY, f"--jvm-arg=-agentpath:{library}={design}"
    )


@pytest.mark.parametrize(("release", "suites"), [(27, "stubs,api,timing"), (28, "api")])
def test_a_right_stub_passes_whatever_it_returns(planted, release, suites):
    checked = planted("right", suites, release)
    assert checked.status == 0, checked.text
    assert {(r["suite"], r["verdict"]) for r in checked.results(STUB)} == {(s, "pass") for s in suites.split(",")}


@pytest.mark.parametrize(
    ("fault", "suites", "kind", "words"),
    [
        ("fourth_state", "stubs,api", "wrong-result", "state3"),
        ("reads_past", "stubs", "out-of-bounds", "state3"),
        ("writes_past", "stubs", "out-of-bounds", "state3"),
        ("branches", "timing", "timing-leak", "state3"),
        ("clobbers_fs11", "stubs", "abi", "fs11"),
    ],
)
def test_a_wrong_stub_fails(planted, fault, suites, kind, words):
    checked = planted(fault, suites)
    assert checked.status == 1, checked.text
    for suite in suites.split(","):
        assert checked.verdicts(STUB, suite=suite) == {f"fail {kind}"}
        assert words in checked.results(STUB, suite=suite)[0]["detail"]


@pytest.mark.parametrize(("release", "is_too_recent"), [(21, True), (25, True), (26, True), (27, False), (28, False)])
def test_libjvm_tells_whether_the_jdk_has_the_intrinsic(release, is_too_recent):
    chosen = jdk.resolve(str(release))
    assert (STUB in find_too_recent(chosen)) == is_too_recent
    assert narrow_sets(chosen, [STUB], ["crypto"]) == ([] if is_too_recent else [STUB])
    assert narrow_sets(chosen, [STUB], ["crypto,_Quad_Keccak"]) == [STUB]


@pytest.mark.parametrize("release", [26, 27])
def test_with_its_switch_on_and_no_stub_it_is_absent(check, late_flag, release):
    """JDK 26 lacks the Java method, as the patched one does. JDK 27 runs it."""
    checked = check("--jdk", release, "--suite", "api", *ONLY, *late_flag("UseSHA3Intrinsics"))
    assert {(r["verdict"], r["detail"]) for r in checked.results()} == {("absent", NO_SUCH_STUB)}, checked.text


@pytest.mark.parametrize(
    ("release", "demanded", "is_missed"), [(26, "all", False), (26, STUB, True), (27, "all", True)]
)
def test_a_set_demands_it_only_of_a_jdk_that_has_the_intrinsic(check, release, demanded, is_missed):
    narrowed = ["--stub", f"bigIntegerLeftShiftWorker,{STUB}", "--expect", demanded]
    checked = check("--jdk", release, "--cpu", "rv64gc", "--suite", "stubs", *narrowed)
    assert ("fail missing" in checked.verdicts(STUB)) == is_missed, checked.text


@pytest.mark.slow
def test_an_exported_benchmark_leaves_it_out_on_an_older_jdk(tmp_path):
    assert rvjdk("bench", "--export", tmp_path, "--stub", STUB).returncode == 0
    quickly = ["-f", "1", "-wi", "0", "-i", "1", "-r", "10ms"]
    for home, files in ((toolchain.host_jdk(), 0), (toolchain.host_jdk_of(27), 2)):
        environment = {**os.environ, "JAVA": str(home / "bin/java"), "JAVA_TOOL_OPTIONS": "-Djmh.ignoreLock=true"}
        ran = subprocess.run(["sh", tmp_path / "run.sh", *quickly], env=environment, capture_output=True, text=True)
        assert (ran.returncode, len(list(tmp_path.glob("results/*.json")))) == (0, files), ran.stdout + ran.stderr
        assert (f"Leaving out {STUB}" in ran.stderr) == (files == 0)


@pytest.mark.parametrize("release", [26, 27, 28])
def test_debug_knows_c2s_function_for_each_stub(release):
    """JDK 27 renamed that of `double_keccak`."""
    chosen = jdk.resolve(str(release))
    symbols = re.findall(rb"_ZN14LibraryCallKit(\d+)(inline_\w+)", chosen.libjvm.read_bytes())
    functions = {name[: int(length)].decode().removeprefix("inline_") for length, name in symbols}
    for name, stub in registry.built_in().items():
        assert name in find_too_recent(chosen) or functions.intersection(stub.inlined_by or [stub.reported_name]), name
