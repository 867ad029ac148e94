"""What two JVMs show besides their crypto stubs: all other generated code, and their final flags."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from multiprocessing.pool import ThreadPool

from rvjdk.base import cache
from rvjdk.intrinsics import registry
from rvjdk.jvm import stubmap, watched
from rvjdk.jvm.comparison import CodeComparison
from rvjdk.jvm.stubmap import StubCode, StubMap
from rvjdk.jvm.target import STARTUP_TIMEOUT, parse_flags
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context


@dataclass
class Differences:
    code: dict[str, tuple[Profile, StubCode | None, StubCode | None]] = field(default_factory=dict)
    """By the name of the code: one profile on which it differs, with the base's and the new."""
    flags: dict[str, str] = field(default_factory=dict)
    """By the name of the flag: how it differs, in words."""


def compared(base: Context, head: Context, profiles: Sequence[Profile], workers: int) -> Differences:
    with ThreadPool(workers) as pool:
        views = pool.starmap(_view, [(side, profile) for profile in profiles for side in (base, head)])
    found = Differences()
    for profile, before, after in zip(profiles, views[::2], views[1::2], strict=True):
        # The check reports a JVM that does not start.
        if before is None or after is None:
            continue
        for name in _differing(before[0], after[0]):
            found.code.setdefault(name, (profile, before[0].stubs.get(name), after[0].stubs.get(name)))
        for name in sorted(before[1].keys() | after[1].keys()):
            old, new = (flags.get(name, "no flag") or "empty" for flags in (before[1], after[1]))
            if old != new:
                found.flags.setdefault(name, f"{name} ({old}, now {new}, on {profile.name})")
    return found


def _view(context: Context, profile: Profile) -> tuple[StubMap, dict[str, str]] | None:
    folder = context.logs / "start-up" / f"all-code-{cache.key_of(profile.spec)}"
    # Where the classes lie is random otherwise, and shows in the code that decodes an object's class.
    arguments = [watched.STOP_EARLY, *watched.fixed_archive(context.target), "-XX:+PrintFlagsFinal", "-version"]
    jvm = watched.run(replace(context.target, watches_all_code=True), profile, arguments, folder, STARTUP_TIMEOUT, None)
    stub_map, flags = stubmap.read(folder), parse_flags(jvm.finished.output)
    if stub_map is None or not flags:
        return None
    shutil.rmtree(folder)
    return stub_map, flags


def _differing(before: StubMap, after: StubMap) -> Iterator[str]:
    surveyed, comparison = set(registry.default()), CodeComparison(before, after)
    for name in dict.fromkeys([*after.stubs, *before.stubs]):
        if name not in surveyed and not comparison.is_same(name):
            yield name
