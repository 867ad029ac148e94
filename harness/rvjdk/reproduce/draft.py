"""The draft of a bug report."""

from collections.abc import Sequence

from rvjdk.base import policy
from rvjdk.intrinsics import registry
from rvjdk.jvm.target import Target
from rvjdk.report import disclosure
from rvjdk.report.markdown import escaped, fenced
from rvjdk.reproduce.candidates import Finder
from rvjdk.riscv.profiles import Profile

FILE = "bug-report.md"
CASE = "case.json"
MATERIAL = "the reproducer's code and the draft's text"
_PRIVATELY = (
    "**This may be a vulnerability.** If a released JDK has it, do not file it in public: "
    "send it to the OpenJDK Vulnerability Group."
)


def text(finder: Finder, target: Target, profile: Profile, how: Sequence[str]) -> str:
    """`how` are the blocks that say how to see the fault."""
    fault, defect = finder.fault, registry.defects().get(finder.fault.defect or "")
    setting = [
        f"JDK: {target.jdk.version}, linux-riscv64",
        f"CPU: {profile.spec}",
        f"QEMU {target.machine.emulator.title}, user mode; not tried on hardware",
    ]
    blocks = [
        f"# RISC-V: {escaped(finder.title)}",
        f"> {policy.bar_from_upstream(MATERIAL)}",
        _PRIVATELY if disclosure.is_security_relevant(fault) else "",
        "Component: hotspot / compiler",
        escaped(defect.explanation) if defect else "",
        "## Where",
        "\n".join(f"- {escaped(line)}" for line in setting),
        "## How to see it",
        *how,
        "## The smallest case",
        fenced([f"{finder.stub.name}: {fault.kind}", *fault.detail.splitlines()]),
        f"`{CASE}` has its bytes. With rvjdk, `rvjdk debug --case {CASE}` stops there in GDB.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
