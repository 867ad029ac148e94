"""Made-up starts of a JVM, for testing the rules of the flags suite."""

from rvjdk.jvm.stubmap import StubCode
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.flags import rules
from rvjdk.suites.flags.starts import Outcome, Start

SH1ADD, RET = (0x20B52533).to_bytes(4, "little"), (0x8067).to_bytes(4, "little")


def outcome(*warnings, death=None, stubs=(), code=RET, **flags):
    generated = {name: StubCode(name, 0x1000, code) for name in stubs}
    return Outcome(death, {name: str(is_on).lower() for name, is_on in flags.items()}, frozenset(warnings), generated)


def symptoms(after, cpu="rv64gc", usual=None, lacking=(), kernel="", **forced):
    start = Start(Catalog().cpu(cpu), forced, kernel, lacking=frozenset(lacking))
    return [breach.symptom for breach in rules.breaches(start, after, usual or outcome())]
