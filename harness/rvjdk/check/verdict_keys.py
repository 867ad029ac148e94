"""All that decides a verdict, as keys. Nothing is worse than a wrong reuse, so in doubt a key differs."""

import functools
import hashlib
import os
import re
from pathlib import Path

from rvjdk.base import cache, resources
from rvjdk.intrinsics import registry
from rvjdk.jvm import guestcode
from rvjdk.jvm.probe import Probe
from rvjdk.suites import seedcache
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Trait
from rvjdk.suites.registry import has_trait
from rvjdk.tools.build import outside_stubs
from rvjdk.tools.jdk import Jdk

_KEYED_ELSEWHERE = re.compile(r"lib/(modules|server/.*|ct\.sym|src\.zip|.*\.(debuginfo|diz))")


def of_question(context: Context, run: Run, stubs: tuple[str, ...], inputs: str) -> str:
    """All but the JDK: the test and its cases, the CPU, the emulator, and rvjdk with its models."""
    target, described = context.target, registry.stubs()
    cpu = run.profile.spec, target.machine.cpu(run.profile), target.flags(run.profile)
    kept_cases = [file for stub in stubs for file in described[stub].case_files]
    depth = context.proves_every_path and has_trait(run.suite, Trait.PROVES)
    cases = context.seed, depth, stubs, [registry.key_of(stub) for stub in stubs], cache.key_of_files(kept_cases)
    tools = target.machine.key, str(guestcode.agent()), _of_rvjdk(), context.timeout
    parts = run.suite, run.test, inputs, cpu, cases, tools, target.jdk.release
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@functools.cache
def _of_rvjdk() -> str:
    tables = cache.key_of_files(resources.data_folder("qemu").glob("*.toml"))
    return cache.key_of(resources.source_key(), tables, seedcache.makers_key())


def of_view(found: Probe, stub: str) -> str | None:
    """What a probe shows of a stub: its closure, and all flags but other stubs' switches. None without a closure."""
    if found.failure or (stub in found.variants and stub not in found.closures):
        return None
    others = {other.switch for other in registry.stubs().values()}
    if own := registry.stubs().get(stub):
        others -= {own.switch, own.parent_switch, *(defect.despite for defect in own.defects)}
    flags = sorted(item for item in found.flags.items() if item[0] not in others)
    return cache.key_of(
        found.closures[stub].key if stub in found.closures else None, flags, found.may_vary_with_headers(stub)
    )


def of_whole_jdk(jdk: Jdk) -> str:
    archives = sorted((file.name, file.stat().st_size) for file in jdk.libjvm.parent.glob("*.jsa"))
    return cache.key_of(jdk.identity, archives, _of_other_files(jdk))


def of_call_sites(jdk: Jdk) -> str | None:
    """The whole JDK but its crypto stubs. Only the source can tell, so None unless rvjdk built it."""
    source = outside_stubs.find_key(jdk.home, jdk.libjvm, frozenset(registry.default()))
    return source and cache.key_of(source, jdk.classes, jdk.version, _of_other_files(jdk))


@functools.cache
def _of_other_files(jdk: Jdk) -> str:
    """The launcher, the native libraries and the configuration."""
    files = [jdk.java]
    for top in ("conf", "lib"):
        for folder, _, names in os.walk(jdk.home / top, followlinks=True):
            files += [Path(folder, name) for name in names]
    named = {str(file.relative_to(jdk.home)): file for file in files if file.is_file()}
    return cache.key_of(
        [
            (name, cache.key_of_files([file]))
            for name, file in sorted(named.items())
            if not _KEYED_ELSEWHERE.fullmatch(name)
        ]
    )
