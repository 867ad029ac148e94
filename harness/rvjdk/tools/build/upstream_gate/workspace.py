"""HotSpot as upstream's gate configures it, and the command with which its makefiles would compile each file.

All trees of one release share this workspace. It is never built: only its generated sources are.
"""

import json
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.log import remove_tree
from rvjdk.tools.build import settings, tools
from rvjdk.tools.build.tools import TARGET, Tools
from rvjdk.tools.build.tree import Tree
from rvjdk.tools.build.workspace import Workspace

ADLC = "src/hotspot/share/adlc/"
_UNITS = (".cpp", ".cc", ".c", ".S")
_HEADERS = (".hpp", ".h", ".hh", ".inc")
# The makefiles find the modules by their declarations, and HotSpot takes jni.h and more from java.base.
_NOT_NEEDED = re.compile(r"src/(?!hotspot/)(?!.*/module-info\.java$)(?:(?!java\.base/)|.*/classes/)")
_LINE_MARK = re.compile(rb"(?m)^#line .*\n")


@dataclass(frozen=True)
class Compiled:
    finished: process.Finished
    read: frozenset[str]
    """The files that the preprocessor opened. It may not say after a fatal error."""


def is_cpp(name: str) -> bool:
    return name.endswith((*_UNITS, *_HEADERS))


def is_needed(name: str) -> bool:
    return not _NOT_NEEDED.match(name)


def folder_for(source: Tree) -> Path:
    return tools.area() / "work" / f"gate-{source.setting('VERSION_FEATURE')}"


class GateWorkspace:
    """The caller holds the folder's lock. Files are named relative to `top`, generated ones too."""

    def __init__(self, folder: Path, programs: Tools, boot_jdk: Path, tick: Callable[[], None]) -> None:
        folder.mkdir(exist_ok=True)
        self._workspace = Workspace(folder, programs, background_tick=tick)
        self._boot_jdk, self._tick = boot_jdk, tick
        self._variant = self._workspace.output / "hotspot/variant-server"
        self.top = self._workspace.sources.folder
        self.commands: dict[str, str] = {}
        """For the shell, by each file that goes into libjvm.so."""

    def load(self, source: Tree) -> None:
        """Raises `StepFailed`."""
        workspace, output = self._workspace, self._workspace.output
        hashes = {name: value for name, value in source.hashes.items() if is_needed(name)}
        options = settings.gate_options(workspace.tools, self._boot_jdk)
        removed = workspace.sources.hashes().keys() - hashes.keys()
        if not all(map(is_cpp, removed)):
            # make would not notice that an .ad file has gone.
            remove_tree(self._variant / "support/adlc")
        workspace.prepare(Tree(source.root, hashes, source.patched), options, "")

        # A new configuration empties `output`, and so these records.
        generated, listed = output / "generated.key", output / "commands.json"
        inputs = [item for item in sorted(hashes.items()) if not item[0].endswith(".cpp") or item[0].startswith(ADLC)]
        if not generated.exists() or generated.read_text() != cache.key_of(inputs):
            generated.unlink(missing_ok=True)
            workspace.make("hotspot-gensrc", "Generating HotSpot's sources")
            cache.write_atomically(generated, cache.key_of(inputs))

        makefiles = [item for item in inputs if item[0].startswith("make/")]
        key = cache.key_of(makefiles, sorted(name for name in hashes if name.endswith(_UNITS)))
        record = json.loads(listed.read_bytes()) if listed.exists() else {}
        if record.get("key") != key:
            record = {"key": key, "commands": self._list_commands()}
            cache.write_atomically(listed, json.dumps(record))
        self.commands = record["commands"]

    def _list_commands(self) -> dict[str, str]:
        fragments = self._workspace.output / "make-support/compile-commands"
        remove_tree(fragments)
        # `compile-commands-hotspot` would first generate the sources of java.desktop.
        self._workspace.make("hotspot-server-libs-compile-commands-only", "Listing the compiler's commands")
        entries = [json.loads(file.read_text().strip().removesuffix(",")) for file in sorted(fragments.glob("*.json"))]
        return {self.name_of(entry["file"]): entry["command"] for entry in entries}

    def name_of(self, path: str) -> str:
        return os.path.normpath(path).removeprefix(f"{self.top}/")

    def read_code(self) -> dict[str, str]:
        """The text of each C++ file that HotSpot could include."""
        names = [*filter(is_cpp, self._workspace.sources.hashes()), *self.hash_generated()]
        return {name: (self.top / name).read_text(errors="replace") for name in names}

    def hash_generated(self) -> dict[str, str]:
        """Code that has only moved within an .ad file keeps its hash."""
        files = [file for file in (self._variant / "gensrc").rglob("*") if is_cpp(file.name)]
        return {self.name_of(str(file)): cache.key_of(_LINE_MARK.sub(b"", file.read_bytes())) for file in files}

    def is_read_by_adlc(self, name: str) -> bool:
        return f'{name}"' in (self._variant / "support/adlc/all-ad-src.ad").read_text(errors="replace")

    def compile(self, unit: str) -> Compiled:
        """In full, since the optimiser finds many of the warnings. ccache keeps them with the object."""
        objects = self._variant / "libjvm/objs"
        objects.mkdir(parents=True, exist_ok=True)
        dependencies = objects / f"{Path(unit).name}.read"
        dependencies.unlink(missing_ok=True)
        extra = ["-MMD", "-MF", str(dependencies), "-fdiagnostics-plain-output", "-fmax-errors=20"]
        script = f"export LC_ALL=C; {self.commands[unit]} {shlex.join(extra)}"
        finished = process.run(self._workspace.tools.isolated("bash", "-c", script), cwd=self.top, tick=self._tick)
        words = dependencies.read_text(errors="replace").split() if dependencies.exists() else []
        return Compiled(finished, frozenset(map(self.name_of, words)))

    def describe_compiler(self) -> str:
        compiler = self._workspace.tools.folder / f"{TARGET}-g++"
        return f"GCC {process.check([compiler, '-dumpfullversion']).strip()}"
