"""The reasons for an absent stub, against a model of a JDK. The suites' tests ask the real ones."""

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
    "compressed": lambda cpu: "c" in cpu.extensions,
}


def model_jdk(cpu):
    return Probe({stub: "code" for stub, exists_on in RULES.items() if exists_on(cpu)})


@pytest.mark.parametrize(
    ("stub", "cpu", "needed"),
    [
        ("crc", "rv64gc", "V, Zba or Zbc"),
        ("ghash", "rv64gc", "V"),
        ("ghash", "rv64gcv_zvbb", "Zvbc or Zvkg"),
        ("ghash", "rv64gcv_zvbc", "Zvbb or Zvkg"),
        ("gcm", "rv64gcv_zvbb_zvbc", "Zvkned"),
        ("gcm", "rv64gcv_zvbb_zvkned", "Zvbc or Zvkg"),
        ("wide", "rv64gcv", "Zvkg or VLEN above 128"),
    ],
)
def test_a_reason_names_only_what_matters(stub, cpu, needed):
    reason = Absences(model_jdk).reason(stub, Catalog().cpu(cpu), has_jvm_args=False)
    assert reason == f"it needs {needed}, which this profile lacks"


def test_no_extension_is_blamed_for_another_cause():
    assert Absences(model_jdk).reason("compressed", Catalog().cpu("rv64g"), has_jvm_args=False) == UNEXPLAINED


def test_a_large_matrix_starts_few_jvms():
    asked = set()
    absences = Absences(lambda cpu: asked.add(cpu) or model_jdk(cpu))
    for cpu in Catalog().matrix("full").profiles:
        for stub in {"crc", "ghash", "gcm"} - model_jdk(cpu).variants.keys():
            assert absences.reason(stub, cpu, has_jvm_args=False).startswith("it needs ")
    assert len(asked) < 60
