"""pytest-xdist's workers on other hosts. Each has a cache of its own, and sends its files home with its results."""

import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from rvjdk.base import resources
from rvjdk.base.errors import HarnessError
from rvjdk.check import runs
from rvjdk.check.plan import Plan
from rvjdk.results import Result
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import sources


def workers_in(specs: Iterable[str]) -> list[str]:
    """One specification for each worker, from such as `4*ssh=big`."""
    counted = (re.findall(r"(?s)^(?:(\d+)\*)?(.*)", text)[0] for text in specs)
    return [spec for count, spec in counted for _ in range(int(count or 1))]


def on_this_host(plan: Plan, out: Path) -> Plan:
    """The controller's plan, with this host's cache and `out` as its output folder."""
    if resources.source_key() != plan.source_key:
        raise HarnessError("this worker's rvjdk differs from the controller's")
    ours, theirs = Context.start(plan.context.spec, out, timeout=plan.context.timeout).target, plan.context.target
    if ours.jdk.identity != theirs.jdk.identity:
        raise HarnessError(f"this worker's JDK {ours.jdk.version} at {ours.jdk.home} differs from the controller's")
    if ours.machine.emulator.title != theirs.machine.emulator.title:
        raise HarnessError(f"this worker has QEMU {ours.machine.emulator.title}, unlike the controller")
    context = replace(plan.context, target=replace(ours, library=theirs.library), out=out)
    if context.jtreg.root:
        given = plan.request.upstream.root
        root = sources.given_root(given) if given else sources.matching_root(ours.jdk)
        context = context.with_tests(replace(context.jtreg, root=root))
    return replace(plan, context=context)


class FilePacker:
    """Packs each file that results refer to, once."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._sent: set[Path] = set()

    def pack(self, results: Iterable[Result]) -> dict[str, bytes]:
        places = {Path(place) for result in results for place in (result.logs, result.case) if place}
        places = {place for place in places - self._sent if place.is_relative_to(self._out)}
        self._sent |= places
        files = [file for place in (*places, self._out / "logs/consoles") for file in (place, *place.rglob("*"))]
        return {
            str(file.relative_to(self._out)): zlib.compress(file.read_bytes())
            for file in files
            if file.is_file() and not file.is_symlink() and file.name != runs.RESULTS_FILE
        }


def unpack(files: Mapping[str, bytes], out: Path) -> None:
    for name, packed in files.items():
        file = (out / name).resolve()
        if not any(file.is_relative_to(out / folder) for folder in ("logs", "cases")):
            raise HarnessError(f"a worker sent a file that does not belong in the output folder: {name}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(zlib.decompress(packed))
