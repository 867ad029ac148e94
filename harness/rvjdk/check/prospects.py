"""Says before a check what it cannot prove, and which profile or JDK would."""

from collections.abc import Iterator

from rvjdk.base.ui import listed
from rvjdk.check.plan import Plan
from rvjdk.intrinsics import registry
from rvjdk.jvm.absence import NO_SUCH_STUB, Absences


def warnings(plan: Plan, absences: Absences) -> Iterator[str]:
    probes = plan.context.probes
    if plan.options.shard or not plan.jobs or any(probes[job.profile].failure for job in plan.jobs):
        return
    due = dict.fromkeys(stub for job in plan.jobs for stub in job.test.due)
    present = {stub for job in plan.jobs for stub in job.test.due if stub in probes[job.profile].variants}
    lacking = [stub for stub in due if stub not in present]
    is_hopeless = bool(lacking) and not present and all(job.test.due for job in plan.jobs)
    if is_hopeless:
        yield "Nothing can be proven: on these profiles, the JDK has none of the stubs that the tests need."
    reasons = plan.absences[plan.jobs[0].profile]
    by_profile: dict[str | None, list[str]] = {}
    for stub in (stub for stub in lacking if reasons.get(stub) != NO_SUCH_STUB):
        by_profile.setdefault(absences.named_profile_with([stub]), []).append(stub)
    for name, stubs in by_profile.items():
        if name and name not in plan.context.cpu_arguments:
            yield f"No profile of this run has {listed(stubs)}. `--cpu {name}` does."
    in_the_series = [stub for stub in lacking if stub in registry.built_in()]
    if is_hopeless and in_the_series and plan.context.target.jdk.argument != "patched":
        yield f"`--jdk patched` has {listed(in_the_series)}, and needs fewer extensions for some."
