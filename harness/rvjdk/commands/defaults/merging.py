"""Puts the defaults of rvjdk.toml under the options of the command line."""

import argparse
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from rvjdk.base import ui, workplace
from rvjdk.base.errors import BadInput
from rvjdk.commands.defaults import precedence, trust, values
from rvjdk.commands.defaults.settings import DefaultsFile, OptionsOf, Setting

_NAMING_A_JDK = ("jdk", "source")


def apply(
    path: Path,
    args: argparse.Namespace,
    given: Mapping[str, Any],
    parser: argparse.ArgumentParser,
    commands: Collection[str],
    options_of: OptionsOf,
) -> None:
    """`given` has the options of the command line. A file that --config names is the user's own, whoever wrote it."""
    notes, shown, is_found = args.preface.notes, ui.printable(str(path)), args.config is None
    why = trust.why_strangers(path) if is_found else ""
    repository = trust.tracking_repository(path) if is_found and not why else None
    if args.command == "review" and repository and repository == workplace.tree_here():
        why = "" if trust.is_as_in_base(path, repository, args.base) else "it may be a part of what is reviewed"
    if why:
        notes.append(f"Ignoring {shown}, because {why}. If you have read it, name it with --config.")
        return
    file = DefaultsFile(path, commands, options_of)
    file.require_sound(args.command)
    settings = _choose(file, args.command, parser, given, options_of)
    top = workplace.tree_here()
    if is_found and top and not path.is_relative_to(top):
        if passed := [setting for setting in settings if setting.action.dest in _NAMING_A_JDK]:
            notes.append(f"The tree that you are in is nearer than {shown}, and outranks its {passed[0]}.")
        settings = [setting for setting in settings if setting not in passed]
    for setting in settings if repository else ():
        with file.blamed(setting.entry):
            if not trust.is_harmless(setting, path.parent):
                raise BadInput(
                    f"git tracks this file, so others may have written it, and it may not set {setting.entry.key!r}. "
                    "If you have read it, name it with --config; or give --no-config"
                )
    _store(settings, args)
    if words := " ".join(filter(None, map(str, settings))):
        notes.append(f"Defaults from {shown}: {words}")
    # Files first, since they define the names that other options take.
    for setting in sorted(settings, key=lambda setting: not values.is_path(setting.action)):
        for index, item in enumerate(setting.items):
            with file.blamed(setting.entry, index):
                values.require_usable(setting.action, item, args)


def _choose(
    file: DefaultsFile, command: str, parser: argparse.ArgumentParser, given: Mapping[str, Any], options_of: OptionsOf
) -> list[Setting]:
    """The command line outranks the command's table, and that the top level."""
    weightier, chosen = dict(given), list[Setting]()
    for layer in file.layers(command):
        kept: list[Setting] = []
        for entry in layer:
            dest = options_of(command)[entry.name].dest
            if precedence.gives_way(parser, dest, entry.value, weightier):
                continue
            for other in kept:
                with file.blamed(entry):
                    if entry.value and other.value and precedence.excludes(parser, dest, other.action.dest):
                        raise BadInput(f"{entry.key!r} and {other.entry.key!r} do not go together: keep one")
            kept.append(file.setting(entry, command))
        weightier |= {setting.action.dest: setting.value for setting in kept}
        chosen += kept
    if command == "review" and not weightier.get("base_jdk"):
        # A review takes a finished JDK only beside another.
        return [setting for setting in chosen if setting.entry.table or setting.action.dest != "jdk"]
    return chosen


def _store(settings: list[Setting], args: argparse.Namespace) -> None:
    for setting in settings:
        dest = setting.action.dest
        # Such as -ex and -x, which fill one list.
        is_shared = dest in args.from_file and isinstance(setting.value, list)
        setattr(args, dest, getattr(args, dest) + setting.value if is_shared else setting.value)
        args.from_file |= {dest}
