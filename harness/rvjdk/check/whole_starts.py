"""Which profiles get a whole start. An early probe ends before any Java runs, and a direct call needs no JVM."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence

from rvjdk.check.plan import Job
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait


def started_by_tests(context: Context, jobs: Iterable[Job]) -> set[Profile]:
    def starts_jvm(suite: str, profile: Profile, stubs: tuple[str, ...]) -> bool:
        present = context.present(profile, stubs)
        if has_trait(suite, Trait.CALLS_DIRECTLY):
            return any(stub not in context.probe(profile).closures for stub in present)
        return has_trait(suite, Trait.CALLS_FROM_JAVA) and bool(present)

    runs = {run for job in jobs for run in job.runs}
    return {run.profile for run in runs if starts_jvm(run.suite, run.profile, run.stubs)}


def cover_pairs(profiles: Sequence[Profile], started: Collection[Profile], flags: Collection[str]) -> list[Profile]:
    """What to start besides `started`, so that each of `_pairs` is met that any profile has.

    An extension counts only if the JDK has one of `flags` for it.
    """
    names = [name for name in table.GROUPS if table.jvm_flag(name) in flags]
    pairs = {profile: set(_pairs(profile, names)) for profile in profiles}
    left = set().union(*pairs.values()).difference(*(pairs[profile] for profile in started if profile in pairs))
    chosen = []
    while left:
        chosen.append(max(profiles, key=lambda profile: len(pairs[profile] & left)))
        left -= pairs[chosen[-1]]
    return chosen


def _pairs(profile: Profile, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each extension without each other one, which shows a wrong guard. Each setting with each extension and VLEN."""
    present = [name for name in names if profile.extensions.issuperset(table.GROUPS[name])]
    lacking = [f"no {name}" for name in names if name not in present]
    settings = {
        "fill": profile.tail_ones or profile.mask_ones,
        "half vl": profile.half_vl,
        "aligned scalars": profile.misaligned_scalar != "fast",
        "aligned vectors": profile.misaligned_vector != "fast",
    }
    vlen = f"VLEN {profile.vlen if profile.has_vector else 0}"
    yield from itertools.product(present, lacking)
    yield from itertools.product(filter(settings.get, settings), [*present, vlen])
    yield from ((vlen, ""), (f"detect {profile.detect}", ""), (f"blocks of {profile.cboz_blocksize}", ""))
