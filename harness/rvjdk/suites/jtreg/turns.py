"""Lets `@run`s that differ only in their -D options take turns in one JVM, which Turns.java then makes cold again.

Under emulation, a JVM's start and its first compilation take several times as long as a shortened run.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base.resources import GUEST
from rvjdk.jvm.launcher import TURNS_FILE
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest
from rvjdk.suites.jtreg.jtr import Section

SOURCES = (Path(__file__).with_name("Turns.java"), GUEST / "java/rvjdk/Trace.java")
DETAIL = "in one JVM with the test's other runs"
_CLASS = "rvjdk.Turns"


@dataclass(frozen=True)
class _Command:
    """A `@run main` line, in its pieces."""

    options: tuple[str, ...]
    properties: tuple[str, ...]
    main: str
    arguments: tuple[str, ...]


def _parse(action: Action) -> _Command | None:
    verb, *words = action.line.split()
    count = next((number for number, word in enumerate(words) if not word.startswith("-")), None)
    modifiers = {word.partition("=")[0] for word in verb.split("/")}
    if count is None or "main" not in modifiers or modifiers - {"main", "othervm", "timeout"}:
        return None
    options = tuple(word for word in words[:count] if not word.startswith("-D"))
    properties = tuple(word for word in words[:count] if word.startswith("-D"))
    return _Command(options, properties, words[count], tuple(words[count + 1 :]))


def tags(test: JtregTest, kept: Sequence[Action]) -> str:
    """The tags that stand for all of these runs but the helpers. Empty unless they can share a JVM."""
    runs = [action for action in kept if not action.is_helper]
    commands = [command for action in runs if action.stubs and (command := _parse(action))]
    are_alike = len({(command.options, command.main, command.arguments) for command in commands}) == 1
    are_in_a_row = list(kept[-len(runs) :]) == runs and len({action.part for action in kept}) == 1
    if not (test.cold_methods and are_alike and are_in_a_row and len(commands) == len(runs) > 1):
        return ""
    first = commands[0]
    arguments = [*first.arguments, *test.arguments]
    if "-XX:+WhiteBoxAPI" not in first.options or "--" in arguments:
        return ""
    common = [word for word in first.properties if all(word in command.properties for command in commands)]
    # An address then stays one compiled method's, for the log of misaligned accesses.
    words = ["@build", first.main, _CLASS, "@run", "main/othervm", "-XX:-MethodFlushing", *test.flags, *first.options]
    words += [*common, _CLASS, first.main, ",".join(test.cold_methods), *arguments]
    for command in commands:
        words += ["--", *(word for word in command.properties if word not in common)]
    return " ".join(words)


def add_sources(test_file: Path) -> None:
    """Beside the test in its mirror, where jtreg looks for a class."""
    package = test_file.with_name("rvjdk")
    package.mkdir()
    for source in SOURCES:
        shutil.copy(source, package)


def finished(jvm: Path, whole: Section) -> list[Section]:
    """The runs that came to their end in this JVM, as jtreg would have recorded them. The first has its start."""
    file = jvm / TURNS_FILE
    lines = file.read_text(errors="replace").split("\n")[:-1] if file.is_file() else []
    pairs = (line.split(" ", 1) for line in lines)
    runs = [Section(whole.action, status, "", "", int(millis) / 1000) for millis, status in pairs]
    later = sum(run.seconds for run in runs[1:])
    return [*(replace(first, seconds=max(whole.seconds - later, 0)) for first in runs[:1]), *runs[1:]]
