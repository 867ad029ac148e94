"""pytest-xdist's workers on other hosts. Each makes the plan its own, and sends its files home with its results."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.check import runs
from rvjdk.check.plan import Plan
from rvjdk.results import Result
from rvjdk.suites.jtreg import sources


def adopted(plan: Plan, out: Path) -> Plan:
    """The controller's plan, with this host's cache and `out` as its output folder."""
    local = Plan.start(plan.spec, replace(plan.options, out=out), plan.profiles, plan.cpu_arguments)
    own = replace(plan, target=local.target, options=local.options)
    ours, theirs = own.target, plan.target
    if ours.jdk.identity != theirs.jdk.identity:
        raise HarnessError(f"this worker's JDK {ours.jdk.version} at {ours.jdk.home} differs from the controller's")
    if ours.machine.emulator.version != theirs.machine.emulator.version:
        raise HarnessError(f"this worker has QEMU {ours.machine.emulator.version}, unlike the controller")
    if plan.test_root:
        given = plan.options.test_root
        own.use_tests(sources.given_root(given) if given else sources.matching_root(ours.jdk))
    return own


class Courier:
    """Packs each file that results refer to, once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sent: set[Path] = set()

    def pack(self, results: Iterable[Result]) -> dict[str, bytes]:
        places = {Path(place) for result in results for place in (result.logs, result.case) if place}
        places = {place for place in places - self._sent if place.is_relative_to(self._plan.options.out)}
        self._sent |= places
        files = [file for place in (*places, self._plan.logs / "consoles") for file in (place, *place.rglob("*"))]
        return {
            str(file.relative_to(self._plan.options.out)): zlib.compress(file.read_bytes())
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
