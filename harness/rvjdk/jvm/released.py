"""Whether a stub's code is that of a released JDK. Only there does a known defect excuse a failure."""

import functools
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from rvjdk.base import cache, resources
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import remove_tree, swallowed
from rvjdk.intrinsics import registry
from rvjdk.jvm import inlining, probe, stubmap, watched
from rvjdk.jvm.comparison import CodeComparison
from rvjdk.jvm.probe import Probe
from rvjdk.jvm.stubmap import StubMap
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target, known_flags
from rvjdk.riscv import relocation
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.tools import jdk
from rvjdk.tools.jdk import Jdk

# In user mode. A smaller number is a mask or a round constant.
_POSSIBLE_ADDRESSES = range(1 << 32, 1 << 38)


def is_released(target: Target, profile: Profile, routine: str | None, logs: Path) -> bool:
    """Without a `routine`, the question is about the JVM as a whole. Raises HarnessError if that cannot be told."""
    debian = _debians_build(target.jdk)
    if isinstance(debian, HarnessError):
        raise HarnessError(f"cannot tell whether this is released code: {debian}") from debian
    is_debians = _has_same_jvm(target.jdk, debian)
    # An agent may rewrite a stub.
    if routine is None or (is_debians and not target.without_users_flags.jvm_args):
        return is_debians
    if (answer := _has_debians_closure(target, debian, profile, routine, logs)) is not None:
        return answer

    def decide(entry: Path) -> None:
        (entry / "answer").write_text("yes" if _has_debians_code(target, debian, profile, routine, logs) else "no")

    key = cache.key_of(registry.key_of(routine), routine, debian.fingerprint, profile.spec, target.key, target.jvm_args)
    return (
        cache.build_once(_store(target, logs) / f"released-{key}", decide, quiet=True) / "answer"
    ).read_text() == "yes"


@functools.cache
def _debians_build(own: Jdk) -> Jdk | HarnessError:
    """A failure is kept too, or each result would wait for the network again."""
    try:
        return own if own.is_fetched else jdk.nearest_in_debian(own.release)
    except HarnessError as error:
        swallowed(error)
        return error


@functools.cache
def _has_same_jvm(own: Jdk, debian: Jdk) -> bool:
    return own == debian or cache.key_of_files([own.libjvm]) == cache.key_of_files([debian.libjvm])


def _has_debians_closure(target: Target, debian: Jdk, profile: Profile, routine: str, logs: Path) -> bool | None:
    """From early probes alone. None if they cannot tell."""
    if target.jvm_args or registry.is_library(routine):
        return None
    own = _outline(replace(target.plain, library=()), profile, routine, logs)
    if not own.instructions:
        return None
    reference = Target(debian, target.machine.user_mode.with_sysroot(jdk.sysroot(debian)))
    is_certain = True
    for cpu, forced in _settings_to_try(profile, routine):
        flags = tuple(flag for flag in forced if flag.removeprefix("-XX:+") in known_flags(reference))
        theirs = _outline(replace(reference, jvm_args=flags), cpu, routine, logs)
        if theirs == own:
            return True
        # A table without a name is taken with whatever follows it, which differs from build to build.
        is_certain &= theirs.is_absent or theirs.instructions not in ("", own.instructions)
    return False if is_certain else None


@dataclass(frozen=True)
class _Outline:
    """Keys for a stub that, unlike its closure's, leave out alignment. They are empty if it has no closure."""

    instructions: str = ""
    rest: str = ""
    """For its tables and callees."""
    is_absent: bool = False


def _outline(target: Target, profile: Profile, routine: str, logs: Path) -> _Outline:
    """The only `jvm_args` are ours, so the answer holds for good."""

    def ask(entry: Path) -> None:
        found = probe.probe(target, profile, logs, STARTUP_TIMEOUT, is_early=True)
        if found.failure:
            raise HarnessError(f"cannot tell whether this is released code: {found.failure.detail}")
        (entry / "outline").write_bytes(msgspec.json.encode(_read_outline(found, routine)))

    key = cache.key_of(resources.source_key(), registry.key_of(routine), routine, profile.spec, target.jvm_args)
    entry = cache.build_once(cache.root() / "probes" / target.key / f"outline-{key}", ask, quiet=True)
    return msgspec.json.decode((entry / "outline").read_bytes(), type=_Outline)


def _read_outline(found: Probe, routine: str) -> _Outline:
    if routine not in found.closures:
        return _Outline(is_absent=routine not in found.variants)
    stub, others = found.stubs[routine], found.closures[routine].pieces[1:]
    places: list[object] = []

    def locate(number: int) -> str | None:
        within = [(n, number - piece.address) for n, piece in enumerate(others) if number in piece.addresses]
        if not within and number not in _POSSIBLE_ADDRESSES:
            return None
        places.append(within or number)
        return "elsewhere"

    instructions = relocation.without_addresses(stub.code, stub.address, stub.entry, locate)
    return _Outline(cache.key_of(instructions), cache.key_of(places, [piece.content for piece in others]))


def _has_debians_code(target: Target, debian: Jdk, profile: Profile, routine: str, logs: Path) -> bool:
    machine = target.machine.user_mode
    own = _list_code(replace(target, machine=machine), profile, routine, logs)
    if routine not in own.stubs:
        # Then the fault is in the JVM around it, as when a flag is forced.
        return _has_same_jvm(target.jdk, debian)
    flags = tuple(word for word in target.jvm_args if word not in target.without_users_flags.jvm_args)
    reference = Target(debian, machine.with_sysroot(jdk.sysroot(debian)), flags)
    return any(
        CodeComparison(_list_code(reference, cpu, routine, logs, forced), own).is_same_with_callees(routine)
        for cpu, forced in _settings_to_try(profile, routine)
    )


def _settings_to_try(profile: Profile, routine: str) -> Iterator[tuple[Profile, tuple[str, ...]]]:
    """This CPU, then those on which Debian's build may have the code that a branch has only turned on for this one."""
    yield profile, ()
    stub = registry.stubs()[routine]
    forced = tuple(f"-XX:+{flag}" for flag in (stub.parent_switch, stub.switch) if flag)
    lenient = replace(profile, misaligned_scalar="fast", misaligned_vector="fast", detect=False)
    richer = replace(lenient, extensions=lenient.extensions | {"v", *table.GROUPS["zvknc"], "zvbb", "zvkg"})
    for cpu in dict.fromkeys([replace(profile, detect=False), lenient, richer.normalised()]):
        yield cpu, forced


def _list_code(target: Target, profile: Profile, routine: str, logs: Path, forced: tuple[str, ...] = ()) -> StubMap:
    """All that a JVM has generated once it has started. For a routine that C2 inlines, a compiled caller too."""
    target = replace(target, watches_all_code=True, library=())
    callers = inlining.compiling_flags(inlining.find_inlined([routine]))
    # Debian's build may lack a flag that the user gave.
    arguments = ["-XX:+IgnoreUnrecognizedVMOptions", *forced, *watched.fixed_archive(target), *callers, "-version"]
    key = cache.key_of(resources.source_key(), target.key, profile.spec, target.jvm_args, arguments)

    def ask(entry: Path) -> None:
        folder = logs / f"released-jvm-{key}"
        remove_tree(folder)
        jvm = watched.run(target, profile, arguments, folder, STARTUP_TIMEOUT, None)
        if stubmap.read(folder) is None:
            why = f"JDK {target.jdk.argument} did not list its code: {watched.unexplained_end(jvm)} (log: {folder})"
            raise HarnessError(f"cannot tell whether this is released code: {why}")
        shutil.copy(folder / stubmap.FILE, entry)
        shutil.rmtree(folder)

    found = stubmap.read(cache.build_once(_store(target, logs) / f"code-{key}", ask, quiet=True))
    assert found is not None
    return found


def _store(target: Target, logs: Path) -> Path:
    """A user's argument may name a file that changes, such as an agent, so those answers last one check."""
    return logs if target.jvm_args else cache.root() / "probes" / target.key
