"""The groups on each release whose source Debian serves. A source is 70 MB, so only the default one's is not slow."""

import re

import pytest

from rvjdk.suites.jtreg import description, fit, groups, sources, tree
from rvjdk.tools import jdk

# JDK 21 has no stub for any of these on RISC-V.
UNFIT = {21: {"TestChaCha20", "ECOperationsKATTest", "IntegerPolynomialTest"}}


def on(release):
    return [pytest.mark.slow, pytest.mark.xdist_group(f"tests-of-{release}")]


@pytest.mark.parametrize("release", [26, *(pytest.param(release, marks=on(release)) for release in (21, 25, 27))])
def test_every_group_resolves_against_the_releases_own_tests(release):
    found = jdk.resolve(str(release))
    chosen = sources.chosen(found, None, groups.load(groups.names()), [])
    assert (chosen.version, len(chosen.tests)) == (found.source_version, len(groups.described())), chosen.why_no_root
    assert chosen.version.startswith(str(release))
    unfit = {test.name for test in chosen.tests if fit.why_unfit(chosen, test)}
    assert unfit == UNFIT.get(release, set())
    for test in (test for test in chosen.tests if test.name not in unfit):
        file = chosen.root / test.file
        fit.require_runs(test, description.actions(test, tree.read(file)), test.stubs)
        # What a report says of upstream's counts.
        text = "".join(map(tree.read, file.parent.glob("*.java") if test.name == "TestChaCha20" else [file]))
        for count in re.findall(r"\d+(?:,\d{3})+", test.counts.partition("in place of")[2]):
            assert re.search(rf"\b{count.replace(',', '')}\b", text), (test.name, count)


@pytest.mark.slow
@pytest.mark.xdist_group("tests-of-21")
def test_jdk_21_runs_its_own_test_and_need_not_have_those_of_later_stubs(check):
    checked = check("--jdk", 21, "--cpu", "rv64gc", "--test", "TestMultiplyToLen", "--group", "p256")
    assert (checked.status, checked.verdicts("multiplyToLen")) == (0, {"pass"}), checked.text
    assert checked.results("multiplyToLen")[0]["shortened"][0] == "200 iterations in place of 1,000,000"
    assert checked.verdicts("intpoly_assign") == {"absent"}
    assert checked.report["run"]["tests"] == {"jtreg": ["TestMultiplyToLen"]}
    assert checked.report["environment"]["test_version"].startswith("21.")


@pytest.mark.slow
@pytest.mark.xdist_group("tests-of-25")
def test_jdk_25_runs_its_own_test(check):
    checked = check("--jdk", 25, "--cpu", "zba", "--group", "crc32")
    assert (checked.status, checked.verdicts()) == (0, {"pass"}), checked.text
    assert checked.report["environment"]["test_version"].startswith("25.")
