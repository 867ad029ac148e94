"""From rvjdk.toml to values of options. The commands' parsers say which keys there are, and what each takes."""

import argparse
import os
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rvjdk.base import ui, userfiles
from rvjdk.base.errors import BadInput, unknown
from rvjdk.base.log import ignoring, swallowed
from rvjdk.commands.defaults import values

_UNSEEN = re.compile(r"[^\S ]|[\x00-\x1f\u200b\ufeff]")
OptionsOf = Callable[[str], dict[str, argparse.Action]]
"""A command's options, by their keys."""


@dataclass(frozen=True)
class Entry:
    """One key with its value, as they are written."""

    table: str | None
    key: str
    value: Any

    @property
    def name(self) -> str:
        return _tidied(self.key)


@dataclass(frozen=True)
class Setting:
    entry: Entry
    action: argparse.Action
    value: Any
    """As the parser would store it."""

    @property
    def items(self) -> list[Any]:
        return _as_list(self.value)

    def __str__(self) -> str:
        option = max(self.action.option_strings, key=len)
        if self.action.nargs == 0:
            return option if self.value else ""
        texts = [str(item).strip() for item in _as_list(self.entry.value)]
        return ui.printable(" ".join(f"{option}{'=' if text[:1] == '-' else ' '}{shlex.quote(text)}" for text in texts))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _tidied(key: str) -> str:
    return key.strip().lower().replace("_", "-")


class DefaultsFile:
    def __init__(self, path: Path, commands: Collection[str], options_of: OptionsOf) -> None:
        """Any mistake of form is refused here, whichever command it concerns."""
        self.path, self._commands, self._options_of = path, commands, options_of
        file = userfiles.read_toml_table(path)
        self._lines = file.text.split("\n")
        self.entries: list[Entry] = []
        for key, value in file.content.items():
            if isinstance(value, dict):
                self._add_table(key, value)
            elif _tidied(key) != "format":
                self.entries.append(Entry(None, key, value))
        seen = set()
        for entry in self.entries:
            with self.blamed(entry):
                if (place := (entry.table and _tidied(entry.table), entry.name)) in seen:
                    raise BadInput(f"{entry.key!r} is given twice")
                seen.add(place)

    def _add_table(self, name: str, table: dict[str, Any]) -> None:
        if _tidied(name) not in self._commands:
            with self.blamed(Entry(None, name, None)):
                raise unknown("table", name, self._commands)
        self.entries += [Entry(name, key, value) for key, value in table.items()]

    def require_sound(self, command: str) -> None:
        """The other commands are loaded only if they have to be asked."""
        for entry in self.entries:
            with self.blamed(entry):
                if entry.table:
                    self._require_known(entry, [_tidied(entry.table)])
                else:
                    self._require_known(entry, [command, *(name for name in self._commands if name != command)])

    def _require_known(self, entry: Entry, commands: list[str]) -> None:
        errors = []
        for command in commands:
            if action := self._options_of(command).get(entry.name):
                try:
                    self._convert(entry, action)
                except BadInput as error:
                    swallowed(error)
                    errors.append(error)
                else:
                    return
        if errors:
            raise errors[0]
        if entry.name in self._commands and not entry.table:
            raise BadInput(f"{entry.key!r} is a command: put its options under the line [{entry.name}]")
        if entry.table and entry.name == "format":
            raise BadInput(f"'format' belongs at the top of the file, before [{entry.table}]")
        if entry.table and (others := [name for name in self._commands if entry.name in self._options_of(name)]):
            raise BadInput(f"[{entry.table}] has no key {entry.key!r}: it is for {ui.listed(others)}")
        keys = {key for command in commands for key in self._options_of(command)}
        raise unknown("key", entry.key, sorted(keys if entry.table else {*keys, "format"}))

    def layers(self, command: str) -> tuple[list[Entry], list[Entry]]:
        """The entries of the command's table, and those of the top level that it has an option for."""
        own = [entry for entry in self.entries if entry.table and _tidied(entry.table) == command]
        return own, [entry for entry in self.entries if not entry.table and entry.name in self._options_of(command)]

    def setting(self, entry: Entry, command: str) -> Setting:
        action = self._options_of(command)[entry.name]
        with self.blamed(entry):
            try:
                return Setting(entry, action, self._convert(entry, action))
            except BadInput as error:
                # It suits another command, or `require_sound` would have refused it.
                raise BadInput(f"for `rvjdk {command}`, {error}; move the key into its command's table") from error

    def _convert(self, entry: Entry, action: argparse.Action) -> Any:
        name, value = repr(entry.key), entry.value
        if action.nargs == 0:
            if not isinstance(value, bool):
                raise BadInput(f"{name} takes true or false, without quotes, not {_shown(value)}")
            return value
        items = [self._convert_item(name, action, item) for item in _as_list(value)]
        if isinstance(action, argparse._AppendAction):
            return items
        if len(items) != 1:
            raise BadInput(f"{name} takes one value, not a list of {len(items)}")
        return items[0]

    def _convert_item(self, name: str, action: argparse.Action, item: Any) -> Any:
        if action.type in (int, float):
            if type(item) is not int and type(item) is not action.type:
                kind = "a whole number" if action.type is int else "a number"
                raise BadInput(f"{name} takes {kind}, without quotes, not {_shown(item)}")
        elif type(item) is not str and not (type(item) is int and values.may_be_number(action)):
            raise BadInput(f"{name} takes text in quotes, not {_shown(item)}")
        text = str(item).strip()
        if not text:
            raise BadInput(f"{name} cannot be {_shown(item)}: leave the key out for the usual default")
        # A cpuinfo's text has tabs, and a folder that exists may have any name.
        if (unseen := _UNSEEN.search(text)) and "\n" not in text and not os.path.lexists(self.path.parent / text):
            raise BadInput(f"{name} holds the invisible character {unseen[0]!a} in {text!a}: type it again")
        try:
            text = values.anchored(action, text, self.path.parent)
            value = action.type(text) if callable(action.type) else text
        except (argparse.ArgumentTypeError, ValueError, RuntimeError) as error:
            raise BadInput(f"{name}: {error}") from error
        if action.choices and value not in action.choices:
            raise unknown(action.dest, text, action.choices)
        return value

    @contextmanager
    def blamed(self, entry: Entry, index: int | None = None) -> Iterator[None]:
        """Prefixes an error with this file and the line of the key, or of an item of its list."""
        try:
            yield
        except BadInput as error:
            number = self._line_of(entry)
            if index is not None and isinstance(entry.value, list):
                number = self._line_of_item(str(entry.value[index]), number)
            raise BadInput(f"{self.path}:{number}: {error}") from error

    def _line_of(self, entry: Entry) -> int:
        """The last line that names the key and before which the file does not have it yet."""
        for index in reversed(range(len(self._lines))):
            if entry.key in self._lines[index]:
                with ignoring(tomllib.TOMLDecodeError):
                    before = tomllib.loads("\n".join(self._lines[:index]))
                    if entry.key not in (before.get(entry.table, {}) if entry.table else before):
                        return index + 1
        return 1

    def _line_of_item(self, text: str, first: int) -> int:
        for number, line in enumerate(self._lines[first - 1 :], first):
            if any(f"{quote}{text}{quote}" in line.partition("#")[0] for quote in "\"'"):
                return number
        return first


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return (
        str(value).lower()
        if isinstance(value, bool)
        else ui.printable(repr(value) if isinstance(value, str) else str(value))
    )
