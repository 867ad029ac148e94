"""Curve25519's stubs, planted in Debian's JDK 28, whose C2 calls them and whose RISC-V port has none."""

import pytest

from checks import ONE_LAYOUT
from paths import DATA
from rvjdk.jvm import guestcode
from rvjdk.jvm.absence import NO_SUCH_STUB
from rvjdk.suites.jtreg import sources
from rvjdk.tools import jdk

MULT, SQUARE = STUBS = "intpoly_mult_25519", "intpoly_square_25519"
ONLY = ["--cpu", "rv64gc_zkt", "--stub", ",".join(STUBS)]


@pytest.fixture(scope="module")
def planted(check, tmp_path_factory):
    """Checks two designs of data/faults/curve25519.c."""
    library = tmp_path_factory.mktemp("faults") / "libcurve.so"
    guestcode.compile_library([DATA / "faults/curve25519.c"], library)
    return lambda mult, square, *arguments: check(
        "--jdk", 28, *ONLY, ONE_LAYOUT, f"--jvm-arg=-agentpath:{library}={mult},{square}", *arguments
    )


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
def test_upstreams_test_runs_both_stubs(planted):
    """JDK 28's tests cannot be had, and this one has not changed for years."""
    tests = ["--test-root", sources.matching_root(jdk.default()), "--group", "curve25519"]
    checked = planted("signed_limbs", "unsigned_limbs", *tests, "--", "-k", "TestXECOps")
    assert checked.verdicts(MULT) == checked.verdicts(SQUARE) == {"pass"}, checked.text


@pytest.mark.parametrize("release", [26, pytest.param(28, marks=pytest.mark.slow)])
def test_debians_jdks_do_not_generate_them(check, release):
    checked = check("--jdk", release, *ONLY, "--suite", "stubs,api")
    assert {(r["verdict"], r["detail"]) for r in checked.results()} == {("absent", NO_SUCH_STUB)}, checked.text
