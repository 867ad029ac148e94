"""Which JDK a command judges, and how the user is told of it."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import ui, workplace
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import ignoring
from rvjdk.tools import build, jdk
from rvjdk.tools.build import builder
from rvjdk.tools.build.history import History, Revision


@dataclass(frozen=True)
class Source:
    """A user's OpenJDK tree, which is built as it is now."""

    folder: Path
    boot_jdk: Path | None = None
    configure: tuple[str, ...] = ()
    head: Revision | None = None
    """None if git cannot tell."""

    @property
    def arguments(self) -> list[str]:
        words = ["--source", str(self.folder), *(["--boot-jdk", str(self.boot_jdk)] if self.boot_jdk else [])]
        return [*words, *(f"--configure={option}" for option in self.configure)]

    @property
    def request(self) -> build.Request:
        return build.Request(source=self.folder, boot_jdk=self.boot_jdk, configure=self.configure)

    @property
    def title(self) -> str:
        place = f"the tree {ui.printable(str(self.folder))}"
        if self.head is None:
            return place
        edits = "with uncommitted edits" if self.head.has_edits else "no edits"
        return f"{place} ({self.head.branch or 'detached'} at {self.head.commit[:10]}, {edits})"

    def build(self) -> str:
        """The JDK, as a value of --jdk."""
        return str(build.build(self.request))


def choose_source(
    given_jdk: str | None, given_source: Path | None, boot_jdk: Path | None = None, configure: Sequence[str] = ()
) -> Source | None:
    """The tree to build: the one given or, unless a JDK is given, the one around the current folder."""
    if given_jdk is not None and given_source is not None:
        raise BadInput("give either --jdk, for a finished JDK, or --source, for a tree to build")
    if given_source is not None:
        return read_source(given_source, boot_jdk, configure)
    if given_jdk is None and (top := workplace.tree_here()):
        workplace.require_unplanted(top)
        if missing := builder.missing_part(top):
            raise BadInput(
                f"you are in the OpenJDK tree {top}, which cannot be built for riscv64: it has no {missing}. "
                "Give --source for another tree, or --jdk for a finished JDK"
            )
        return read_source(top, boot_jdk, configure)
    return None


def read_source(folder: Path, boot_jdk: Path | None, configure: Sequence[str] = ()) -> Source:
    top = Path(os.path.realpath(folder))
    builder.require_tree(top)
    head = None
    if (top / ".git").exists() and shutil.which("git"):
        # A build needs no git.
        with ignoring(BadInput, HarnessError):
            head = History(top).head()
    return Source(top, boot_jdk and Path(os.path.realpath(boot_jdk)), tuple(configure), head)


def describe(argument: str | None, source: Source | None = None) -> str:
    """Of a value of --jdk, before anything is fetched or built."""
    if source:
        return source.title
    text = (jdk.DEFAULT if argument is None else argument).strip()
    if jdk.is_from_debian(text):
        return f"Debian's JDK {int(text)}"
    if text.lower() == "patched":
        return f"the patched JDK (Debian's {builder.RELEASE} with rvjdk's series)"
    path = Path(text).expanduser().absolute()
    return f"the {'tarball' if path.is_file() else 'folder'} {ui.printable(str(path))}"
