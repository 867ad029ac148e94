"""From two trees to the gate's verdict on what differs between them."""

import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

import msgspec

from rvjdk.base import cache
from rvjdk.base.errors import HarnessError, RvjdkError
from rvjdk.base.log import ignoring, swallowed
from rvjdk.tools.build import builder, compiled, diagnosis, settings, tools, tree
from rvjdk.tools.build.tree import Tree
from rvjdk.tools.build.upstream_gate import edits, includers, messages, workspace
from rvjdk.tools.build.upstream_gate.edits import Edit
from rvjdk.tools.build.upstream_gate.includers import IncludeGraph
from rvjdk.tools.build.upstream_gate.messages import Message
from rvjdk.tools.build.upstream_gate.model import Diagnostic, GateResult, Included
from rvjdk.tools.build.upstream_gate.workspace import Compiled, GateWorkspace, is_cpp
from rvjdk.tools.build.workspace import StepFailed

_OF_ANOTHER_PLATFORM = re.compile(r"src/hotspot/(?:cpu/(?!riscv/)|os/(?!linux/|posix/)|os_cpu/(?!linux_riscv/))")
_MAKES_HOTSPOT = ("make/hotspot/", "make/autoconf/", "make/common/")


@dataclass(frozen=True)
class Change:
    base: Tree
    head: Tree
    boot_jdk: Path | None = None


def run_gate(
    change: Change, workers: int = 1, tick: Callable[[], None] = lambda: None, *, fresh: bool = False
) -> GateResult:
    """It shows no progress. `tick` is called while a program runs, and may raise to stop it."""
    edited, left_out = _sort_edits(change.base, change.head)
    if not edited:
        return GateResult(not_compiled=left_out)
    try:
        found = _recall_or_compile(change, edited, workers, tick, fresh)
    except RvjdkError as error:
        swallowed(error)
        found = GateResult(error=str(error))
    return replace(found, not_compiled=dict(sorted((left_out | found.not_compiled).items())))


def _sort_edits(base: Tree, head: Tree) -> tuple[list[str], dict[str, str]]:
    """The files that may change what HotSpot's compiler sees, and the other source files with their reasons."""
    has_makefiles = any(name.startswith("make/hotspot/") for name in head.hashes)
    edited, left_out = [], {}
    for name in tree.differences(base.hashes, head.hashes):
        reason = ""
        if _OF_ANOTHER_PLATFORM.match(name):
            reason = "code of another platform"
        elif name.endswith(".java"):
            reason = "Java"
        elif not name.startswith(("src/hotspot/", *_MAKES_HOTSPOT)):
            reason = "native code outside HotSpot"
        elif edits.differs_in_comments_only(name, base, head):
            reason = "only comments differ"
        elif not has_makefiles:
            reason = "the tree has no makefiles for HotSpot"
        else:
            edited.append(name)
        if reason and name in head.hashes and compiled.is_source(name):
            left_out[name] = reason
    return edited, left_out


def _recall_or_compile(
    change: Change, edited: list[str], workers: int, tick: Callable[[], None], fresh: bool
) -> GateResult:
    tools.require_plain(tools.area(), "the cache's path", "set RVJDK_CACHE")
    programs, boot = tools.fetch(), builder.choose_boot_jdk(change.boot_jdk, change.head)
    sides = [
        [item for item in one.hashes.items() if workspace.is_needed(item[0])] for one in (change.base, change.head)
    ]
    rules = cache.key_of_files(Path(__file__).parent.glob("*.py"))
    folder = workspace.folder_for(change.head)
    kept = folder / "results" / cache.key_of(sides, programs, settings.gate_options(programs, boot), rules)
    if not fresh and cache.hold(folder) and kept.exists():
        with ignoring(OSError, msgspec.DecodeError):
            return msgspec.json.decode(kept.read_bytes(), type=GateResult)
    with cache.locked(folder, quiet=True):
        found = _Run(change, edited, GateWorkspace(folder, programs, boot, tick), workers).judge()
        kept.parent.mkdir(exist_ok=True)
        cache.write_atomically(kept, msgspec.json.encode(found))
    return found


class _Run:
    def __init__(self, change: Change, edited: Sequence[str], gate: GateWorkspace, workers: int) -> None:
        self._base, self._head, self._gate, self._workers = change.base, change.head, gate, workers
        self._edits: dict[str, Edit] = {name: edits.find_edit(name, self._base, self._head) for name in edited}
        # These reach the compiler through what is generated from them, or through its options.
        self._indirect = [name for name in edited if not is_cpp(name) or name.startswith(workspace.ADLC)]

    def judge(self) -> GateResult:
        try:
            regenerated, reflagged = self._load_head()
        except _GeneratorFailed as failure:
            unseen = [name for name in self._edits if compiled.is_source(name) and name != failure.diagnostic.file]
            left_out = dict.fromkeys(unseen, "HotSpot's sources could not be generated")
            return GateResult(not_compiled=left_out, diagnostics=(failure.diagnostic,))
        gate, graph = self._gate, self._read_graph()
        units = [name for name in (*self._edits, *regenerated) if name in gate.commands]
        parts = self._find_parts(regenerated, reflagged)
        candidates = {name: graph.find_units(files) for name, files in parts.items()}
        rankings = [graph.rank(name, some, self._edits[name].words) for name, some in candidates.items()]
        done = self._compile([*units, *includers.choose(rankings, units)])
        included, left_out = self._account_for(parts, candidates, done)
        new, old = self._split_new(self._read_messages(done))
        for stopped in (message.unit for message in old if message.severity == "error"):
            left_out[self._shown(stopped)] = "the base does not compile there either"
        return GateResult(
            compiled=tuple(map(self._shown, done)),
            included=tuple(included),
            not_compiled=left_out,
            diagnostics=self._blame(new),
            old_diagnostics=self._blame(old),
            compiler=gate.describe_compiler(),
        )

    def _load_head(self) -> tuple[list[str], list[str]]:
        """The generated files that differ from the base's, and the files that get other options."""
        gate = self._gate
        if not self._indirect:
            self._load(self._head)
            return [], []
        self._load(self._base)
        generated, commands = gate.hash_generated(), gate.commands
        self._load(self._head)
        reflagged = [unit for unit, command in gate.commands.items() if commands.get(unit) != command]
        return [name for name, key in sorted(gate.hash_generated().items()) if generated.get(name) != key], reflagged

    def _load(self, side: Tree) -> None:
        try:
            self._gate.load(side)
        except StepFailed as failure:
            found = diagnosis.find_line(failure.finished.output, self._gate.top)
            # Only the gate reads the .ad files of ZGC and Shenandoah.
            if found and side is self._head and self._indirect and found[0] in side.hashes:
                raise _GeneratorFailed(Diagnostic(found[0], found[1], 0, "error", found[2])) from failure
            raise diagnosis.explain(failure, side, [], self._gate.top) from failure

    def _read_graph(self) -> IncludeGraph:
        gate = self._gate
        options = dict.fromkeys(
            found for command in gate.commands.values() for found in re.findall(r" -I(\S+)", command)
        )
        # A header that was removed may still be included.
        removed = dict.fromkeys(filter(is_cpp, self._edits), "")
        return IncludeGraph(removed | gate.read_code(), list(map(gate.name_of, options)), gate.commands)

    def _find_parts(self, regenerated: Sequence[str], reflagged: Sequence[str]) -> dict[str, Sequence[str]]:
        """By each edited file that is not compiled by itself: the files through which it reaches the compiler."""
        parts: dict[str, Sequence[str]] = {}
        for name in (name for name in self._edits if name not in self._gate.commands):
            if name not in self._indirect:
                parts[name] = [name]
            elif name.startswith("make/"):
                parts[name] = [*regenerated, *reflagged]
            elif name.endswith(".ad") and name in self._head.hashes and not self._gate.is_read_by_adlc(name):
                parts[name] = []
            else:
                parts[name] = regenerated
        return parts

    def _account_for(
        self, parts: Mapping[str, Sequence[str]], candidates: Mapping[str, Sequence[str]], done: Mapping[str, Compiled]
    ) -> tuple[list[Included], dict[str, str]]:
        included, left_out = [], {}
        for name, units in candidates.items():
            tried = [done[unit] for unit in units if unit in done]
            count = sum(one.finished.status != 0 or not one.read.isdisjoint(parts[name]) for one in tried)
            if count:
                included.append(Included(name, count, len(units)))
            if name not in self._head.hashes or not compiled.is_source(name):
                continue
            if name.startswith(workspace.ADLC):
                left_out[name] = "a tool of the build"
            elif tried and not count:
                left_out[name] = "an #if keeps it out of the files that were tried"
            elif not count:
                left_out[name] = "the edit reaches no file of libjvm.so"
        return included, left_out

    def _compile(self, units: Sequence[str]) -> dict[str, Compiled]:
        with ThreadPool(self._workers) as pool:
            return dict(zip(units, pool.map(self._gate.compile, units, chunksize=1), strict=True))

    def _read_messages(self, done: Mapping[str, Compiled]) -> list[Message]:
        found = []
        for unit, one in done.items():
            own = messages.parse(one.finished.output, unit, self._gate.name_of)
            is_explained = any(message.severity == "error" and message.places for message in own)
            if one.finished.status != 0 and (not is_explained or diagnosis.is_hosts_fault(one.finished.output)):
                raise HarnessError(f"the compiler {one.finished.describe()} on {unit}: {one.finished.last_lines()}")
            found += own
        return messages.distinct(found)

    def _split_new(self, found: Sequence[Message]) -> tuple[list[Message], list[Message]]:
        """The base is compiled only where the new tree has a message."""
        if not found:
            return [], []
        self._load(self._base)
        units = {message.unit for message in found if message.unit in self._gate.commands}
        # A new file may only repeat what an old header says everywhere.
        headers = {one.places[0].file for one in found if one.places and one.unit not in units}
        if headers := headers & self._base.hashes.keys():
            graph = self._read_graph()
            units.update(unit for name in headers for unit in graph.rank(name, graph.find_units([name]), ())[:1])
        before = self._read_messages(self._compile(sorted(units)))
        return messages.split_new(found, self._head, before, self._base)

    def _blame(self, found: Sequence[Message]) -> tuple[Diagnostic, ...]:
        lines: dict[str, Collection[int]] = {name: edit.lines for name, edit in self._edits.items()}
        origin = [*self._indirect, *self._edits][0]
        return tuple(dict.fromkeys(messages.blame(message, self._head, lines, origin) for message in found))

    def _shown(self, unit: str) -> str:
        return unit if unit in self._head.hashes else posixpath.basename(unit)


class _GeneratorFailed(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic
