"""Tries the candidates until one fails as the case does, and passes without the intrinsic."""

from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import ui
from rvjdk.intrinsics import registry
from rvjdk.jvm import off_switches
from rvjdk.report.markdown import fenced
from rvjdk.reproduce import bundle, candidates, draft
from rvjdk.reproduce.candidates import Finder
from rvjdk.reproduce.program import NAME
from rvjdk.results import Kind
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles.profile import UNLOCK_FLAGS
from rvjdk.suites.context import Context

_TIMEOUT = 180
_LONGEST_LINE = 400
_NONE_FOUND = "none of the uses of Java that rvjdk tried brings it out; a direct call with this case does"


@dataclass(frozen=True)
class Made:
    """`folder` has the files. Either `failure` is what the reproducer printed, or `why_not` says why there is none."""

    folder: Path
    failure: str = ""
    why_not: str = ""


def make_reproducer(finder: Finder, context: Context, profile: Profile) -> Made:
    target, kind = context.target, finder.fault.kind
    why_not = candidates.UNSEEN_BY_JAVA.get(kind or Kind.CRASH, "")
    # Java may reach several stubs that have the same defect.
    alike = [stub for stub in registry.stubs().values() if finder.fault.likeness in [d.name for d in stub.defects]]
    off = list(dict.fromkeys(map(off_switches.by_switch, [finder.stub, *alike])))
    for number, candidate in enumerate(() if why_not else finder.candidates()):
        folder, flags = context.out / f"candidate-{number}", bundle.jvm_flags(target, profile, finder.stub, candidate)
        bundle.write(folder, target, profile, finder.stub, candidate.program, flags)
        ui.notice("Running the reproducer ...")
        ending = bundle.run(folder, target, context.logs, _TIMEOUT)
        failure = (ending.wrong_result or (ending.death if kind in candidates.DEADLY else ""))[:_LONGEST_LINE]
        if failure and bundle.run(folder, target, context.logs, _TIMEOUT, [*UNLOCK_FLAGS, *off]).passed:
            how = [
                f"`{NAME}.java` is a jtreg test. `{bundle.SCRIPT}` runs it with the JVM flags and QEMU's `-cpu`:",
                fenced([f"$ ./{bundle.SCRIPT} qemu-riscv64 -L SYSROOT JDK/bin/java", failure]),
                f"It passes with `{' '.join(off)}`, which turns the intrinsic off.",
            ]
            (folder / draft.FILE).write_text(draft.text(finder, target, profile, how), encoding="utf-8")
            return Made(folder, failure=failure)
    folder, why_not = context.out / "no-java", why_not or _NONE_FOUND
    folder.mkdir()
    how = [f"There is no Java reproducer, because {why_not}."]
    (folder / draft.FILE).write_text(draft.text(finder, target, profile, how), encoding="utf-8")
    return Made(folder, why_not=why_not)
