"""What the flags suite finds in real JVMs."""

import pytest

from flagstarts import RET, SH1ADD, outcome, symptoms

FLAGS = ["--suite", "flags"]


def test_jdk_26_fails_strictly_on_the_forced_poly1305_flag(check):
    checked = check(
        *FLAGS, "--cpu", "visionfive2", "--stub", "poly1305_processBlocks", "--strict", "--", "-k", "intrin"
    )
    (result,) = checked.results()
    assert (checked.status, result["kind"], result["defect"]) == (1, "flags", "poly1305-flag-stays-on")


@pytest.mark.slow
def test_the_series_fixes_all_that_the_suite_finds_in_jdk_26(check):
    stock = check(*FLAGS, "--cpu", "visionfive2", "--", "-k", "rva")
    assert {(result["verdict"], result["symptom"]) for result in stock.results()} == {
        ("known", "UseRVA22U64 leaves UseZfhmin off"),
        ("known", "UseRVA23U64 leaves UseZvbb off"),
    }
    patched = check(*FLAGS, "--jdk", "patched", "--strict", "--cpu", "visionfive2")
    assert (patched.verdicts(), len(patched.results())) == ({"pass"}, 4), patched.text


def test_no_stub_uses_what_the_cpu_lacks():
    with_zba = outcome(stubs=["updateBytesCRC32"], code=SH1ADD + RET, UseCRC32Intrinsics=True)
    assert symptoms(with_zba, UseCRC32Intrinsics=True) == [
        "uses an instruction that the CPU lacks, with -XX:+UseCRC32Intrinsics"
    ]
    assert symptoms(with_zba, cpu="zba", UseCRC32Intrinsics=True) == []
