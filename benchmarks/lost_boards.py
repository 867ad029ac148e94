"""Takes the board away in the middle of a check, 50 times, and then resumes the check.

A right JDK must never fail, a wrong one must never get status 0, and no process may be left on either side.

Usage: .venv/bin/python benchmarks/lost_boards.py [TRIALS [SEED]]
"""

import contextlib
import json
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from injection.family import Family
from stand_in import HOST, Cable, StandIn
from stopwatch import OUT, RVJDK, print_table

from rvjdk.base.log import remove_tree
from rvjdk.tools import jdk

CPU = "zvkn"
CHECKS = (("--suite", "stubs,timing"), ("--suite", "stubs,api"), ("--group", "digests"))
_ROUND_CONSTANT = bytes.fromhex("982f8a4291443771")
# The board's side learns of a silent cable after half a minute.
_PATIENCE = 60
Check = subprocess.Popen[bytes]


def kill_guest(guest: StandIn, cable: Cable, check: Check) -> None:
    guest.process.kill()
    guest.process.wait()


def reboot(guest: StandIn, cable: Cable, check: Check) -> None:
    """As an init does: every process is asked to end, and then the machine goes down."""
    guest.as_root("trap '' TERM HUP PIPE; kill -TERM -1; sleep 1; reboot -f", check=False)
    guest.process.wait()


FAULTS: dict[str, tuple[int, Callable[[StandIn, Cable, Check], object]]] = {
    "the connection is cut": (5, lambda guest, cable, check: cable.cut()),
    "the connection goes silent": (1, lambda guest, cable, check: cable.go_silent()),
    "the guest is killed": (2, kill_guest),
    "the guest reboots": (1, reboot),
    "rvjdk is killed": (1, lambda guest, cable, check: check.kill()),
}
"""Each with its weight."""


def make_jdks() -> dict[bool, Path]:
    """By whether it is right. The wrong one has a flipped bit in a constant of SHA-256."""
    homes, stock = {is_right: OUT.absolute() / f"lost-boards-{is_right}" for is_right in (True, False)}, jdk.default()
    remove_tree(homes[False])
    shutil.copytree(stock.home, homes[False], ignore=lambda top, names: [n for n in names if not Path(top, n).exists()])
    libjvm = homes[False] / stock.libjvm.relative_to(stock.home)
    libjvm.write_bytes(libjvm.read_bytes().replace(_ROUND_CONSTANT, b"\x99" + _ROUND_CONSTANT[1:]))
    return homes | {True: stock.home}


def start(guest: StandIn, cable: Cable, arguments: list[str]) -> Check:
    with (OUT / "lost-boards.log").open("ab") as log:
        return subprocess.Popen(arguments, env=guest.environment("-p", str(cable.port)), stdout=log, stderr=log)


def breaches(is_right: bool, status: int, out: Path) -> Iterator[str]:
    results = json.loads((out / "report.json").read_text())["results"] if (out / "report.json").exists() else []
    if is_right and (status == 1 or any(result["verdict"] == "fail" for result in results)):
        yield "a right JDK failed"
    if not is_right and status == 0:
        yield "a wrong JDK got status 0"
    if any("rvjdk itself failed" in result["detail"] for result in results) or status == 2:
        yield "rvjdk did not know what had happened"


def trial(guest: StandIn, family: Family, arguments: list[str], fault: str, delay: float, is_right: bool) -> list[str]:
    """Its breaches, after whether the fault came in time."""
    out = OUT / "lost-boards"
    remove_tree(out)
    arguments, cable = [*arguments, "--out", str(out)], Cable(guest.port)
    own = {member.pid for member in family.members()}
    check = start(guest, cable, arguments)
    with contextlib.suppress(subprocess.TimeoutExpired):
        check.wait(delay)
    found = ["hit" if check.poll() is None else "missed"]
    FAULTS[fault][1](guest, cable, check)
    found += breaches(is_right, check.wait(), out)
    is_up = guest.process.poll() is None
    found += [f"left on the board: {line}" for line in (guest.leftovers(_PATIENCE) if is_up else ())]
    deadline = time.monotonic() + 10
    while (
        left := [one for one in family.members() if not is_up or one.pid not in own]
    ) and time.monotonic() < deadline:
        time.sleep(0.1)
    found += [f"left on the host: {member}" for member in left]
    cable.cut()
    if not is_up:
        guest.boot()
    cable = Cable(guest.port)
    if (status := start(guest, cable, [*arguments, "--resume"]).wait()) != (0 if is_right else 1):
        found.append(f"--resume gave status {status}")
    cable.cut()
    return found


def main(trials: int = 50, seed: int = 1) -> int:
    OUT.mkdir(parents=True, exist_ok=True)
    chooser, homes, family = random.Random(seed), make_jdks(), Family()
    counts: Counter[str] = Counter()
    seconds: dict[tuple[str, ...], float] = {}
    failures: list[str] = []
    with contextlib.closing(StandIn(OUT.absolute() / "stand-in", CPU)) as guest:

        def arguments(suites: tuple[str, ...], is_right: bool) -> list[str]:
            chosen = ["--jdk", str(homes[is_right]), "--cpu", CPU, "--stub", "sha256_implCompress", *suites]
            return [*RVJDK, "check", "--board", HOST, "--fresh", *chosen]

        for suites in (CHECKS[0], *CHECKS):
            started = time.monotonic()
            whole = [*arguments(suites, True), "--out", str(OUT / "lost-boards")]
            subprocess.run(whole, env=guest.environment(), stdout=subprocess.DEVNULL, check=True)
            seconds[suites] = time.monotonic() - started
        while counts.total() < trials:
            (fault,) = chooser.choices(list(FAULTS), [weight for weight, _ in FAULTS.values()])
            suites, is_right = chooser.choices(CHECKS, (3, 2, 1))[0], chooser.random() < 0.5
            delay = chooser.uniform(0.3, seconds[suites])
            timing, *found = trial(guest, family, arguments(suites, is_right), fault, delay, is_right)
            counts[fault] += timing == "hit"
            line = f"{fault} after {delay:.1f} s of {' '.join(suites)}, {'right' if is_right else 'wrong'} JDK"
            print(f"{counts.total()}: {line}: {'; '.join([timing, *found])}", file=sys.stderr, flush=True)
            failures += [f"{line}: {breach}" for breach in found]
    print_table(["fault", "times"], counts.items())
    print("\n".join(failures) or "no breach")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
