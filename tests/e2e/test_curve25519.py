"""Curve25519's stubs, planted in Debian's JDK 28, whose C2 calls them and whose RISC-V port has none."""

import struct

import pytest

from checks import ONE_LAYOUT, rvjdk
from paths import DATA
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.curve25519 import LARGEST_LIMB, PRIME, number
from rvjdk.intrinsics.kit import caller, fallback, oracle, selection
from rvjdk.jvm import guestcode
from rvjdk.jvm.absence import NO_SUCH_STUB
from rvjdk.suites.api import cases, execution
from rvjdk.suites.jtreg import sources
from rvjdk.tools import jdk

MULT, SQUARE = STUBS = "intpoly_mult_25519", "intpoly_square_25519"
ONLY = ["--cpu", "rv64gc_zkt", "--stub", ",".join(STUBS)]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    file = tmp_path_factory.mktemp("faults") / "libcurve.so"
    guestcode.compile_library([DATA / "faults/curve25519.c"], file)
    return file


@pytest.fixture(scope="module")
def planted(check, library):
    """Checks two designs of data/faults/curve25519.c."""
    return lambda mult, square, *arguments: check(
        "--jdk", 28, *ONLY, ONE_LAYOUT, f"--jvm-arg=-agentpath:{library}={mult},{square}", *arguments
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", STUBS)
def test_the_model_accepts_what_java_gives_for_every_case(name):
    stub = registry.built_in()[name]
    for recipe in selection.recipes(stub, 1):
        oracle.require_agreement_with_java(stub, oracle.case_of(stub, recipe, 1))


@pytest.mark.slow
@pytest.mark.parametrize("name", STUBS)
def test_java_can_take_the_sum_of_two_of_the_largest_results_and_little_more(name):
    def is_right(limb, sign):
        stub = registry.built_in()[name]
        operands = [[limb] * 5, [sign * limb] * 5][-len(stub.signature.arrays) + 1 :]
        views = [memoryview(bytearray(struct.pack("<5q", *limbs))).cast("q") for limbs in (*operands, [0] * 5)]
        fallback.call(stub, views)
        return (number(views[-1]) - number(operands[0]) * number(operands[-1])) % PRIME == 0

    assert all(is_right(2 * LARGEST_LIMB - step, sign) for step in range(100) for sign in (1, -1))
    assert not is_right(2 * LARGEST_LIMB * 101 // 100, 1)


@pytest.mark.slow
def test_right_stubs_of_other_designs_than_javas_pass_and_are_seen_to_run(planted):
    checked = planted("unsigned_limbs", "loose", "--suite", "stubs,api,timing", "--", "-k", "not compact")
    assert (checked.status, checked.report["unexamined"]) == (0, {}), checked.text
    for stub in STUBS:
        assert {(r["suite"], r["verdict"]) for r in checked.results(stub)} == {
            (suite, "pass") for suite in ("stubs", "api", "timing")
        }


@pytest.mark.slow
def test_a_stub_need_not_take_larger_limbs_than_it_leaves(planted):
    checked = planted("narrow", "outgrows_itself", "--suite", "stubs")
    assert (checked.verdicts(MULT), checked.verdicts(SQUARE)) == ({"pass"}, {"fail wrong-result"}), checked.text
    assert "sums of results like the stub's own" in checked.results(SQUARE)[0]["detail"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mult", "square"),
    [
        (("loses_carry", "wrong-result", "result "), ("stores_early", "wrong-result", "in place")),
        (("loses_word_carry", "wrong-result", "wrong r"), ("unsigned_operands", "wrong-result", "plain")),
        (("too_loose", "wrong-result", "a limb above 2^52.7"), ("reads_past", "out-of-bounds", "past the end of a")),
    ],
    ids=lambda fault: fault[0],
)
def test_wrong_stubs_fail_in_direct_calls(planted, mult, square):
    checked = planted(mult[0], square[0], "--suite", "stubs")
    for stub, (_, kind, words) in zip(STUBS, (mult, square), strict=True):
        assert checked.verdicts(stub) == {f"fail {kind}"}, checked.text
        assert words in checked.results(stub)[0]["detail"]


@pytest.mark.slow
def test_x25519_and_ed25519_call_the_stubs_and_a_branch_on_a_limb_is_a_leak(planted):
    checked = planted("branches", "unsigned_operands", "--suite", "api,timing", "--", "-k", "not compact")
    assert checked.verdicts(MULT, suite="timing") == {"fail timing-leak"}, checked.text
    # The product is right, so only the square that X25519 and Ed25519 call can spoil these two cases.
    (spoiled,) = checked.results(MULT, suite="api", verdict="fail")
    assert "in 2 cases" in spoiled["detail"]
    assert "X25519" in spoiled["detail"]
    assert "fail wrong-result" in checked.verdicts(SQUARE, suite="api")


@pytest.mark.slow
def test_they_still_call_them_after_p256_has_used_the_same_java(library, tmp_path):
    """No JDK has both families' stubs yet, and a check runs an absent stub's callers last. So this starts the JVM."""
    names, arguments = ["intpoly_montgomeryMult_P256", MULT], []
    for stub in map(registry.built_in().get, names):
        methods = [*stub.callers, caller.crowded_method(stub), *(f"+{method}" for method in stub.hot_methods)]
        arguments += [cases.standard_file(stub.name, 1), ",".join(methods)]
    agents = [f"-agentpath:{guestcode.agent()}=.", f"-agentpath:{library}=unsigned_operands,signed_limbs"]
    java = [*agents, *execution.jvm_flags(names), "rvjdk.ApiCheck", *arguments]
    assert rvjdk("java", "--jdk", 28, "--cpu", "rv64gc", "--", *java, cwd=tmp_path).returncode == 0
    assert cases.of_seed(registry.built_in()[MULT], 1)[0].label == "X25519"
    assert "\nwrong 0 " in (tmp_path / "api.txt").read_text().partition("begin 6")[2]


@pytest.mark.slow
def test_other_limbs_than_javas_are_no_fault_under_a_real_kernel(check, library):
    agent = f"--jvm-arg=-agentpath:{library}=unsigned_limbs,signed_limbs"
    suite = ["--backend", "system", "--suite", "kernel", "--cpu", "rv64gc"]
    checked = check("--jdk", 28, *suite, "--stub", MULT, agent, "--", "-k", "interruption")
    assert checked.verdicts(MULT) == {"pass"}, checked.text


@pytest.mark.slow
def test_upstreams_test_runs_both_stubs(planted):
    """JDK 28's tests cannot be had, and this one has not changed for years."""
    tests = ["--test-root", sources.matching_root(jdk.default()), "--group", "curve25519"]
    checked = planted("signed_limbs", "unsigned_limbs", *tests, "--", "-k", "TestXECOps")
    assert checked.verdicts(MULT) == checked.verdicts(SQUARE) == {"pass"}, checked.text


@pytest.mark.parametrize("release", [26, pytest.param(28, marks=pytest.mark.slow)])
def test_debians_jdks_do_not_generate_them(check, release):
    checked = check("--jdk", release, *ONLY, "--suite", "stubs,api")
    assert {(r["verdict"], r["detail"]) for r in checked.results()} == {("absent", NO_SUCH_STUB)}, checked.text
