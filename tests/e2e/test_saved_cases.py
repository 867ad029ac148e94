"""What a failure leaves for later: a case that fails again, and the numbers of all that failed."""

import json
from pathlib import Path

import pytest

from checks import ONE_LAYOUT
from closures import results_after
from rvjdk.suites.stubs import batch

ONLY_STANDARD_HEADERS = ["--", "-k", "not compact"]


@pytest.mark.parametrize("suite", ["stubs", "timing", "api"])
def test_the_case_of_a_stub_with_a_static_cache_fails_again(check, plant, suite):
    rest = ONLY_STANDARD_HEADERS if suite == "api" else []
    fault = plant(md5_implCompress="cache_overflows")
    checked = check("--suite", suite, "--cpu", "rv64gc", "-j1", *fault, *(rest or [ONE_LAYOUT]))
    # The address audit also sees the stores to the cache.
    verdicts = {"fail wrong-result", *(["fail out-of-bounds"] if suite == "stubs" else [])}
    assert (checked.status, checked.verdicts()) == (1, verdicts), checked.text
    (result,) = checked.results(kind="wrong-result")
    assert ("earlier" in json.loads(Path(result["case"]).read_text())) == (suite != "api")
    again = check("--case", result["case"], "-j1", *rest)
    assert (again.status, again.verdicts()) == (1, verdicts), again.text
    assert "keeps state between calls" in again.results(kind="wrong-result")[0]["detail"]
    if suite != "api":
        without_the_fault = json.loads(Path(result["case"]).read_text()) | {"jvm_args": []}
        Path(result["case"]).write_text(json.dumps(without_the_fault))
        assert check("--case", result["case"], "-j1").verdicts() == {"pass"}


def test_two_jdks_number_their_failing_cases_alike(tmp_path):
    stub = "base64_encodeBlock"
    # The base encodes nothing if it is to be URL-safe, and the head nothing at all.
    base, head = (
        results_after(prologue, stub, "rv64gc", tmp_path / side)[0].failing_cases
        for side, prologue in (("base", "beqz a5,1f; ret; 1:"), ("head", "ret"))
    )
    assert base.among == head.among
    (on_base,), (on_head,) = ([int(bits, 16) for bits in side.by_symptom.values()] for side in (base, head))
    cases = batch.standard(stub, 1)
    is_url_safe = sum(bool(cases.case(number)[1].calls[0][5]) << number for number in range(cases.count))
    assert on_base == on_head & is_url_safe != on_head
