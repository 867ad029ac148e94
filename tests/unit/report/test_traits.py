"""A finding names a trait of its profiles only if no other fits as well."""

from dataclasses import replace

from reports import report_of, result
from rvjdk.report import descriptions
from rvjdk.report.model import Cpu


def where(failing, passing, **fields):
    fields = {"kind": "wrong-result", **fields}
    results = [result("aes", "fail", profile=cpu, **fields) for cpu in failing]
    results += [result("aes", "pass", profile=cpu) for cpu in passing]
    profiles = {cpu: Cpu(cpu, "", "", [], [], {"aes": "code"}, []) for cpu in (*failing, *passing)}
    (finding,) = descriptions.describe_findings(replace(report_of(), profiles=profiles, results=results))
    return finding.title.partition("profiles: ")[2]


def test_traits_that_go_together_by_chance_are_not_named():
    failing = ["rv64gcv,tail_fill=ones", "rv64gcv_zba,tail_fill=ones"]
    assert where(failing, ["rv64gcv_zbb"]) == " and ".join(failing)
    assert where(failing, ["rv64gcv_zbb", "rv64gcv_zbb,tail_fill=ones"]) == "all without Zbb"
    assert where(failing, ["rv64gcv_zbb", "rv64gcv"]) == "all with tail fill"
    assert where(["rv64gcv,fill=ones", "rv64gcv_zba,fill=ones"], ["rv64gcv"]) == "all with tail or mask fill"


def test_an_extension_stands_for_those_that_it_implies():
    assert where(["rv64gcv_zvbb", "rv64gcv_zba_zvbb"], ["rv64gcv", "rv64gcv_zba"]) == "all with Zvbb"


def test_a_misaligned_access_is_blamed_on_the_trap_for_its_own_kind():
    failing = [f"{isa},zicclsm=off" for isa in ("rv64gcv", "rv64gcv_zba")]
    for mnemonic, word in (("vle32.v", "vector"), ("ld", "scalar")):
        found = where(failing, ["rv64gcv"], kind="misaligned", symptom=f"misaligned {mnemonic} on key")
        assert found == f"all with trapping {word} access"
