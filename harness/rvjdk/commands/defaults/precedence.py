"""Which defaults give way to an option that is given with more weight. Options go by their names in `args`."""

import argparse
from collections.abc import Mapping
from typing import Any

from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import suite_with

_UPSTREAM, _FROM_JAVA = suite_with(Trait.RUNS_UPSTREAM_TESTS), suite_with(Trait.CALLS_FROM_JAVA)
# The suite that each of these needs.
_SUITE_OF = dict.fromkeys(("group", "test", "upstream", "jtreg_cpu"), _UPSTREAM) | {"api_cpu": _FROM_JAVA}
_EXCLUSIVE = (("jdk", "source"), ("base", "base_jdk"), ("carries", "count"))
_FOR_QEMU = ("backend", "image", "memory", "qemu", "worker")
_TIMED = ("core",)
_REPLACED_BY = {
    "cpu": ("matrix",),
    "matrix": ("cpu",),
    "board": (*_FOR_QEMU, "cpu", "matrix"),
    "base": ("jdk",),
    "carries": ("suite",),
    **dict.fromkeys(_FOR_QEMU, ("board",)),
    "port": ("batch", "commands", "compare"),
    "batch": ("port",),
    "commands": ("port",),
    "compare": ("port",),
    "stub": ("case",),
    "suite": ("case",),
    "rest": _TIMED,
    "jmh": _TIMED,
    "export": (*_TIMED, "board"),
    "results": (*_TIMED, "board"),
    # A case says itself what to run, and on which machine.
    "case": (
        *("cpu", "matrix", "suite", "stub", "require", "expect", "seed", "inline", "condition", "run_number"),
        *(
            "board",
            "backend",
            "image",
            "memory",
            "qemu",
            "jvm_arg",
            "worker",
            "shard",
            "resume",
            "test_root",
            *_SUITE_OF,
        ),
    ),
}


def excludes(parser: argparse.ArgumentParser, one: str, other: str) -> bool:
    """Whether the two options never go together."""
    groups = [[action.dest for action in group._group_actions] for group in parser._mutually_exclusive_groups]
    return one != other and any(one in group and other in group for group in (*groups, *_EXCLUSIVE))


def gives_way(parser: argparse.ArgumentParser, dest: str, value: Any, weightier: Mapping[str, Any]) -> bool:
    if dest in weightier:
        return True
    given = [name for name, other in weightier.items() if other not in (None, []) and other is not False]
    if any(excludes(parser, dest, name) or dest in _REPLACED_BY.get(name, ()) for name in given):
        return True
    if dest in _SUITE_OF and "suite" in given:
        return _SUITE_OF[dest] not in _names(weightier["suite"])
    if dest == "suite" and value:
        return any(_SUITE_OF[name] not in _names(value) for name in given if name in _SUITE_OF)
    return _is_other_machine(dest, value, {name: weightier[name] for name in given})


def _is_other_machine(dest: str, value: Any, given: Mapping[str, Any]) -> bool:
    is_system = given.get("backend") == "system" or "image" in given or "memory" in given
    is_user = given.get("backend") == "user" or _names(given.get("qemu", "")) == ["strict"]
    if dest in ("image", "memory"):
        return is_user
    if dest == "backend":
        return is_user if value == "system" else is_system
    return dest == "qemu" and is_system and _names(value) == ["strict"]


def _names(value: object) -> list[str]:
    texts = value if isinstance(value, list) else [value]
    return [name.strip().lower() for text in texts for name in str(text).split(",")]
