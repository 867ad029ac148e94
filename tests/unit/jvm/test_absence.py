"""The reasons for an absent stub, against a model of a JDK. The suites' tests ask the real ones."""

import re

import pytest

from rvjdk.jvm.absence import UNEXPLAINED, Absences
from rvjdk.jvm.probe import Probe
from rvjdk.riscv.profiles import Catalog


def has_ghash(cpu):
    return "zvkg" in cpu.extensions or {"zvbb", "zvbc"} <= cpu.extensions


RULES = {
    "crc": lambda cpu: bool({"v", "zba", "zbc"} & cpu.extensions),
    "ghash": has_ghash,
    "gcm": lambda cpu: has_ghash(cpu) and "zvkned" in cpu.extensions,
    "wide": lambda cpu: cpu.vlen > 128 or "zvkg" in cpu.extensions,
    "aes": lambda cpu: {"zvkb", "zvkned", "zvknhb", "zvkt"} <= cpu.extensions and not cpu.detect,
    "widest": lambda cpu: cpu.vlen >= 512 and cpu.misaligned_scalar == "fast",
    "compressed": lambda cpu: "c" in cpu.extensions,
}


def model_jdk(cpu):
    return Probe({stub: "code" for stub, exists_on in RULES.items() if exists_on(cpu)})


@pytest.mark.parametrize(
    ("stub", "cpu", "needed"),
    [
        ("crc", "rv64gc", "V, Zba or Zbc. `--cpu zba` has enough"),
        ("ghash", "rv64gc", "V, with either Zvkg, or Zvbb and Zvbc. `--cpu vcrypto` has enough"),
        ("ghash", "rv64gcv_zvkned", "Zvkg, or Zvbb and Zvbc. `--cpu vcrypto` has enough"),
        ("ghash", "rv64gcv_zvbb", "Zvbc or Zvkg. `--cpu vcrypto` has enough"),
        ("ghash", "rv64gcv_zvbc", "Zvbb or Zvkg. `--cpu vcrypto` has enough"),
        ("gcm", "rv64gcv_zvbb_zvbc", "Zvkned. `--cpu vcrypto` has that"),
        ("gcm", "rv64gcv_zvbb_zvkned", "Zvbc or Zvkg. `--cpu vcrypto` has enough"),
        ("aes", "rv64gc", "V and Zvkn. `--cpu zvkn` has both"),
        ("aes", "vcrypto", "Zvknhb and Zvkt. `--cpu zvkn` has both"),
        ("aes", "rv64gc,detect=on", "V, Zvkn and detect=off. `--cpu zvkn` has them all"),
        ("wide", "rv64gcv", "Zvkg or VLEN 256. `--cpu max` has enough"),
        ("widest", "k230,misaligned_scalar=slow", "VLEN 512 and fast misaligned access. `--cpu max` has both"),
    ],
)
def test_a_reason_names_what_is_enough_and_no_more(stub, cpu, needed):
    assert Absences(model_jdk).reason(stub, Catalog().cpu(cpu), has_jvm_args=False) == f"it needs {needed}"


def test_advice_is_tried_on_the_users_own_cpu():
    def ghash_only_with_c(cpu):
        return model_jdk(cpu) if "c" in cpu.extensions else Probe()

    reason = Absences(ghash_only_with_c).reason("ghash", Catalog().cpu("rv64gv"), has_jvm_args=False)
    assert reason == UNEXPLAINED


def test_following_any_advice_gives_the_stub():
    catalog, absences = Catalog(), Absences(model_jdk)
    for cpu in catalog.matrix("core").profiles:
        for stub in {"crc", "ghash", "gcm", "aes"} - model_jdk(cpu).variants.keys():
            needs, _, named = absences.reason(stub, cpu, has_jvm_args=False).partition(". `--cpu ")
            assert RULES[stub](catalog.cpu(named.partition("`")[0]))
            shared, _, choice = needs.rpartition("with either")
            for way in choice.split(", or ") if ", or " in choice else re.split(r", (?=.* or )| or ", choice):
                added = re.findall(r"\b[VZ]\w*", f"{shared} {way}")
                assert RULES[stub](catalog.cpu(",".join([cpu.spec, *added]))), (cpu.spec, needs)


@pytest.mark.parametrize(
    ("stubs", "name"),
    [([], "rv64gc"), (["crc"], "zba"), (["crc", "gcm"], "vcrypto"), (["aes", "ghash"], "zvkn"), (["crc", "sm4"], None)],
)
def test_the_simplest_named_profile_with_some_stubs(stubs, name):
    assert Absences(model_jdk).named_profile_with(stubs) == name


def test_no_extension_is_blamed_for_another_cause():
    assert Absences(model_jdk).reason("compressed", Catalog().cpu("rv64g"), has_jvm_args=False) == UNEXPLAINED


def test_a_large_matrix_starts_few_jvms():
    asked = set()
    absences = Absences(lambda cpu: asked.add(cpu) or model_jdk(cpu))
    for cpu in Catalog().matrix("full").profiles:
        for stub in {"crc", "ghash", "gcm"} - model_jdk(cpu).variants.keys():
            assert absences.reason(stub, cpu, has_jvm_args=False).startswith("it needs ")
    assert len(asked) < 60
