"""What a parser cannot tell of an option's value: whether it names a file, and whether the command will take it."""

import argparse
import os
from pathlib import Path
from typing import Any

from rvjdk.base import workplace
from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.log import ignoring
from rvjdk.commands import options
from rvjdk.commands.build_jdk import absolute_path
from rvjdk.cycles import cores
from rvjdk.intrinsics import registry
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.jtreg import groups
from rvjdk.suites.registry import SUITES
from rvjdk.tools import jdk
from rvjdk.tools.build import builder
from rvjdk.tools.build.choices import read_choices
from rvjdk.tools.build.history import History
from rvjdk.tools.qemu import find_qemu

JDKS = ("jdk", "base_jdk", "against")
_CPUS = ("cpu", "api_cpu", "jtreg_cpu", "compare")
_STUBS = ("stub", "require", "expect")
_POSITIVE = ("jobs", "timeout", "count", "repeat")
_WRITTEN = ("out", "export")


def is_path(action: argparse.Action) -> bool:
    return action.type in (options.path, absolute_path)


def may_be_number(action: argparse.Action) -> bool:
    """Of an option that the parser takes as text."""
    return action.dest in JDKS or action.type is options.size


def names_own_program(dest: str, text: str) -> bool:
    """Whether a JDK or a QEMU is not one of those that rvjdk fetches."""
    if dest in JDKS:
        return not jdk.is_from_debian(text) and text.lower() != "patched"
    return dest == "qemu" and text.lower() not in ("debian", "strict")


def anchored(action: argparse.Action, text: str, folder: Path) -> str:
    """A relative path counts from `folder`."""
    path = os.path.join(folder, os.path.expanduser(text))  # noqa: PTH111, PTH118 (Path drops a trailing slash)
    if is_path(action) or (action.dest in JDKS and names_own_program(action.dest, text)):
        return path
    if names_own_program(action.dest, text) and ("/" in text or os.path.lexists(path)):
        return path
    if action.dest in (*_CPUS, "matrix", "group"):
        return path if _names_file(text, folder) else text
    # Otherwise it counts from the tests' root.
    return path if action.dest == "test" and os.path.lexists(path) else text


def _names_file(text: str, folder: Path) -> bool:
    """Of a CPU, a matrix or a group. Settings may follow a cpuinfo's name, and its text may stand in its place."""
    name = text.partition(",")[0]
    if text.lower().endswith(".toml"):
        return True
    if "\n" in text or name.lower() in Catalog.built_in().profiles:
        return False
    return "/" in name or os.path.isfile(folder / name)  # noqa: PTH113 (Path's raises if the name is too long)


def require_usable(action: argparse.Action, item: Any, args: argparse.Namespace) -> None:
    """The command would refuse the same, but could not say where the value comes from."""
    dest = action.dest
    if dest in _POSITIVE and not item > 0:
        raise BadInput(f"{dest!r} must be above 0")
    if dest == "seed" and not 0 <= item < 1 << 63:
        raise BadInput("'seed' must be from 0 to 2^63 - 1")
    if dest == "memory":
        options.require_enough_memory(item)
    if dest == "jvm_arg" and not item.startswith("-"):
        raise BadInput(f"each 'jvm-arg' is one JVM option, which starts with -, not {item!r}")
    if is_path(action) and dest not in _WRITTEN and not os.path.lexists(item):
        raise BadInput(f"there is no {item}; a relative path counts from this file's folder")
    if dest in JDKS and not jdk.is_findable(item):
        raise BadInput(f"there is no {item}: give a folder, a tarball, a release number or `patched`")
    if dest == "source":
        builder.require_tree(item)
    if dest == "configure":
        read_choices(False, (item,))
    if dest == "base" and (top := args.source or workplace.tree_here()):
        History(top).upstream(item, "the base")
    if dest == "qemu" and names_own_program(dest, item):
        find_qemu(item, options.machine_spec(args).backend if "backend" in args else "user")
    if isinstance(item, str):
        _require_known_names(dest, item, args)


def _require_known_names(dest: str, text: str, args: argparse.Namespace) -> None:
    names = [options.word(name) for name in text.split(",")]
    if dest in (*_CPUS, "matrix"):
        catalog = options.catalog(args)
        # A file among the earlier values may define this name.
        for earlier in (*_as_list(vars(args).get("cpu")), *vars(args).get("matrix", ())):
            if earlier != text and earlier.lower().endswith(".toml"):
                with ignoring(BadInput):
                    catalog.add_file(Path(earlier))
        if dest != "matrix":
            catalog.select([text], [])
        elif not catalog.is_auto(text):
            catalog.select([], [text])
    elif dest in _STUBS:
        options.load_intrinsics(args)
        registry.select([text])
    elif dest == "group":
        groups.load([text])
    elif dest == "suite":
        for name in names:
            if name not in SUITES:
                raise unknown("suite", name, SUITES)
    elif dest == "core":
        for name in set(names) - {"list", "none"}:
            cores.named(name)


def _as_list(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []
