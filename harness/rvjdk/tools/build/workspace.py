"""A folder in which OpenJDK is configured once and then made again and again."""

import os
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.log import remove_tree
from rvjdk.tools.build.tools import Tools
from rvjdk.tools.build.tree import Mirror, Tree, is_hotspot

_NOTICE_INTERVAL = 60


class StepFailed(Exception):
    """configure or make failed; `diagnosis` finds out whose fault that is."""

    def __init__(self, finished: process.Finished, log: Path) -> None:
        self.finished = finished
        self.log = log


class ConfigureFailed(StepFailed):
    pass


class Workspace:
    """The caller holds its lock. Whenever a build is killed, the next one starts from a sound state."""

    def __init__(self, folder: Path, tools: Tools, background_tick: Callable[[], None] | None = None) -> None:
        """With `background_tick` it shows no progress, and calls that while a program runs."""
        self.folder = folder
        self._tick = background_tick
        self.tools = tools
        self.sources = Mirror(folder / "jdk")
        # ccache makes only the paths below the source's top relative.
        self.output = folder / "jdk/build/riscv64"
        self.libjvm = self.output / "support/modules_libs/java.base/server/libjvm.so"
        self.image = self.output / "images/jdk"
        self._configured = folder / "configured"
        self._running = folder / "running"

    def prepare(self, tree: Tree, options: Sequence[str], custom_spec: str) -> None:
        """Bring the sources and the configuration up to date."""
        if self._running.exists():
            discard_since(self.output, self._running.stat().st_ctime_ns)
            self._running.unlink()
        # make does not notice that a file has gone, and would leave its code in the product.
        removed = self.sources.hashes().keys() - tree.hashes.keys()
        if removed:
            self.libjvm.unlink(missing_ok=True)
        if not all(map(is_hotspot, removed)):
            self._configured.unlink(missing_ok=True)
        self.sources.update(tree)
        scripts = sorted(item for item in tree.hashes.items() if item[0].startswith(("make/autoconf/", "make/conf/")))
        key = cache.key_of(list(options), self.tools, scripts)
        if not self._configured.exists() or self._configured.read_text() != key:
            self._configure(options)
            cache.write_atomically(self._configured, key)
        cache.write_atomically(self.output / "custom-spec.gmk", custom_spec)

    def make(self, target: str, title: str) -> None:
        log = self.folder / f"{target}.log"
        self._running.touch()
        with ui.progress(title, 1 if target == "hotspot" else None, quiet=bool(self._tick)) as update:
            # prepare() has judged the configuration by content; make would judge it by date.
            command = self.tools.isolated("make", target, "LOG=info", "CONF_CHECK=ignore")
            finished = process.run(command, cwd=self.output, log=log, tick=self._tick or _Progress(log, update))
        # On an error make removes what it left half written; when killed or out of space it may not.
        if finished.status in (0, 2) and "No space left on device" not in finished.output:
            self._running.unlink()
        if finished.status != 0:
            raise StepFailed(finished, log)

    def _configure(self, options: Sequence[str]) -> None:
        self._configured.unlink(missing_ok=True)
        # Starting afresh is the safe way, and ccache brings back the objects that are still good.
        remove_tree(self.output)
        self.output.mkdir(parents=True)
        log = self.folder / "configure.log"
        with ui.progress("Configuring the JDK", quiet=bool(self._tick)):
            command = self.tools.isolated("bash", self.sources.folder / "configure", *options)
            finished = process.run(command, cwd=self.output, log=log, tick=self._tick)
        if finished.status != 0:
            raise ConfigureFailed(finished, log)


def discard_since(output: Path, start_ns: int) -> None:
    """Remove what a killed make wrote: a half-written file has a fresh date, so make would trust it."""
    suspect: set[Path] = set()
    for folder, _, names in os.walk(output):
        place = Path(folder).relative_to(output)
        if place.parts[:1] not in ((), ("configure-support",)):
            suspect |= {f for name in names if (f := Path(folder, name)).lstat().st_ctime_ns >= start_ns}
    # What tells make that these files are up to date goes first, in case of another kill: an object,
    # without its list of headers, would never be out of date, and neither would a batch of classes under its marker.
    header_lists = [file for file in suspect if file.suffix == ".d"]
    stamps = [file.with_suffix(suffix) for file in header_lists for suffix in (".o", "")]
    parents = {parent for file in suspect if file.suffix == ".class" for parent in file.parents}
    stamps += [marker for parent in parents if output in parent.parents for marker in parent.glob("_the.*")]
    for file in (*stamps, *suspect):
        if not file.is_dir() or file.is_symlink():
            file.unlink(missing_ok=True)


class _Progress:
    """Follows make's log. A terminal gets a bar, and anything else a line a minute."""

    def __init__(self, log: Path, update: Callable[[float], None]) -> None:
        self._log = log
        self._update = update
        self._position = self._compiled = self._total = 0
        self._started = self._noticed = time.monotonic()

    def __call__(self) -> None:
        with self._log.open("rb") as stream:
            stream.seek(self._position)
            lines = b"".join(stream.read().rpartition(b"\n")[:2])
        self._position += len(lines)
        self._compiled += len(re.findall(rb"Compiling \S+ \(for ", lines))
        self._total += sum(map(int, re.findall(rb"Creating \S+ from (\d+) file", lines)))
        # HotSpot is nearly all of the work, but it is announced only after its generator is built.
        if self._total > 100:
            self._update(min(self._compiled / self._total, 1))
        if not ui.messages.is_terminal and time.monotonic() - self._noticed >= _NOTICE_INTERVAL:
            self._noticed = time.monotonic()
            ui.notice(f"  {(self._noticed - self._started) / 60:.0f} min: {self._compiled} C and C++ files compiled")
