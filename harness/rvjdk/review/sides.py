"""The two JDKs of a review, built from a git tree or given."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.review import flag_edits, reach
from rvjdk.tools import jdk
from rvjdk.tools.build import build, compiled, compiled_files, mainline
from rvjdk.tools.build.history import History, Revision
from rvjdk.tools.build.tree import Tree, is_hotspot
from rvjdk.tools.build.upstream_gate.runner import Change
from rvjdk.tools.jdk_choice import Source

_LIBJVM = "lib/server/libjvm.so"
# The classes have a key of their own. The rest is for debuggers, or is made from the JVM and the classes.
_NOT_COMPARED = ("lib/modules", "lib/src.zip", ".debuginfo", ".diz", ".jsa")


@dataclass(frozen=True)
class Subject:
    """What is compared, and what is known of the difference before any JVM starts."""

    base_title: str
    head_title: str
    why_identical: str = ""
    """Why the two cannot differ; empty if they can."""
    outside: tuple[str, ...] = ()
    """In words: what may have changed outside the stubs."""
    files: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    flags: frozenset[str] = frozenset()
    """Those whose values an edit may change, where it is not `outside`."""
    suspects: frozenset[str] | None = None
    """The stubs into whose generators the edits lead. None if that may be any."""
    rewired: frozenset[str] = frozenset()
    """The stubs whose entry in `StubRoutines` is set in another way."""
    not_compiled: tuple[str, ...] = ()
    """Changed source files that the build left out. Only `built_subject()` has them."""
    base_commit: Revision | None = None
    """None for a finished JDK."""
    head_commit: Revision | None = None
    """HEAD of the user's tree, and whether edits lie on top of it. None for a finished JDK."""

    @property
    def with_other_calls(self) -> set[str]:
        """The stubs that may be called in another way, or not at all, even if their code is the same."""
        return {*flag_edits.governed_by(self.flags), *self.rewired}

    @property
    def is_hotspot_only(self) -> bool:
        return bool(self.files) and all(map(is_hotspot, self.files))


class Sources:
    """The commit at which a branch left its base, and the files in the user's tree as they are now."""

    STEPS = 3

    def __init__(self, source: Source, revision: str | None) -> None:
        """Without `revision`, the base is where the branch left the upstream's main branch."""
        history = History(source.folder)
        base = mainline.find_base(history, source.head) if revision is None else mainline.given_base(history, revision)
        commit = base.commit
        ui.notice(f"Base: {history.title(commit)} ({base.why})")
        self.source: Source | None = source
        self._request = source.request
        ui.step("Reading the source")
        self._head = history.working_tree()
        self._base = history.tree_at(commit, self._head)
        self.change: Change | None = Change(self._base, self._head, source.boot_jdk)
        self.find_edited = functools.partial(history.find_edited, commit)
        found = reach.find_reach(self._base, self._head)
        self._meaningful, why_identical = found.meaningful, ""
        if not found.edited:
            why_identical = "No file that goes into the JDK differs from the base's."
        elif not found.meaningful:
            why_identical = f"Only comments and white space differ, in {ui.listed(found.edited)}."
        outside = (f"the source of {ui.listed(found.outside, 8)}",) if found.outside else ()
        self.subject = Subject(
            history.title(commit),
            "the working tree",
            why_identical,
            outside,
            (*found.edited,),
            flags=frozenset(found.flags),
            rewired=frozenset(found.rewired),
            suspects=None if found.stubs is None else frozenset(found.stubs),
            base_commit=history.revision(commit, base.branch),
            head_commit=source.head,
        )

    def base(self) -> str:
        return self._built(self._base, f"the base ({self.subject.base_title})")

    def head(self) -> str:
        return self._built(self._head, "your tree")

    def built_subject(self) -> Subject:
        """`subject`, with what the builds of `base()` and `head()` showed."""
        sources = [name for name in self._meaningful if compiled.is_source(name)]
        present = {name for name in sources if name in self._head.hashes}
        left_out: set[str] = set()
        # Only where the base compiled a file does the build show that it can be removed.
        for side, names in ((self._head, present), (self._base, set(sources) - present)):
            if names:
                left_out |= names - compiled_files(self._request, side)
        return replace(self.subject, not_compiled=tuple(sorted(left_out)))

    def _built(self, source: Tree, title: str) -> str:
        ui.step(f"Building {title}")
        try:
            return str(build(self._request, source))
        except (BadInput, HarnessError) as error:
            raise type(error)(f"{title} does not build: {error}") from error


class Binaries:
    STEPS = 1
    change = None

    def __init__(self, base: str, head: str | Source) -> None:
        ui.step("Reading the two JDKs")
        self.source = head if isinstance(head, Source) else None
        self._jdks = [jdk.resolve(base), jdk.resolve(head.build() if isinstance(head, Source) else head)]
        before, after = (_contents(side) for side in self._jdks)
        differing = sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
        outside = [f"{_LIBJVM}, whose source is not at hand"] if _LIBJVM in differing else []
        if others := [name for name in differing if name != _LIBJVM]:
            outside.append(ui.listed(others))
        titles = [f"JDK {side.version} ({Path(side.argument).name})" for side in self._jdks]
        why_identical = "" if differing else "The two JDKs have the same programs, libraries and classes."
        self.subject = Subject(titles[0], titles[1], why_identical, tuple(outside))
        if self.source:
            self.subject = replace(self.subject, head_title="the working tree", head_commit=self.source.head)

    def base(self) -> str:
        return self._jdks[0].argument

    def head(self) -> str:
        return self._jdks[1].argument

    def built_subject(self) -> Subject:
        return self.subject

    def find_edited(self, files: Sequence[Path]) -> list[Path]:
        """Without the base's source, nothing shows that a test is new."""
        return []


def _contents(side: jdk.Jdk) -> dict[str, str]:
    """A key for each thing that a running JVM may read."""
    files = [side.java]
    for top in ("conf", "lib"):
        for folder, _, names in os.walk(side.home / top, followlinks=True):
            files += [Path(folder, name) for name in names]
    named = {str(file.relative_to(side.home)): file for file in files if file.is_file()}
    keys = {name: cache.key_of_files([file]) for name, file in named.items() if not name.endswith(_NOT_COMPARED)}
    return keys | {"the class library": side.classes}
