"""Injects faults of the host into checks of a right JDK and of a wrong one, and fails if a verdict suffers.

The right JDK must never get `fail`, the wrong one never exit 0, no process may be left, and `--resume` must then
give a clean run's verdicts. The seed settles each trial's faults; where exactly they strike depends on the host.
"""

import argparse
import math
import os
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from injection import disks, trials
from injection.faults import CHECKS, KINDS
from injection.sites import Site
from injection.trials import Lane, Record
from stopwatch import print_table

# Most faults go to the cheapest check.
_SHARES = {"stubs": 84, "workers": 6, "api": 6, "jtreg": 4}
_IN_NAMESPACE = "--in-namespace"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=300, help="go on until so many have landed")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no further fault after so long")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--kind", action="append", choices=KINDS, help="only these, in turn and one to a trial")
    parser.add_argument("--check", action="append", choices=CHECKS, help="only these")
    parser.add_argument(_IN_NAMESPACE, action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def lanes(args: argparse.Namespace, kinds: Sequence[str], folder: Path) -> Iterator[Lane]:
    """Each check has as many lanes for the right JDK as for the wrong one."""
    shares = {check: _SHARES[check] for check in args.check or CHECKS if any(check in KINDS[k].checks for k in kinds)}
    deadline = time.monotonic() + 60 * args.minutes
    for check, share in shares.items():
        pairs = max(args.jobs // 2 - len(shares) + 1, 1) if check == "stubs" else 1
        faults = math.ceil(args.faults * share / sum(shares.values()) / (2 * pairs))
        own = [kind for kind in kinds if check in KINDS[kind].checks]
        for number in range(2 * pairs):
            site = Site(folder / f"{check}-{number}", is_right=number % 2 == 0)
            seed = f"{args.seed} {check} {number}"
            yield Lane(site, check, own, faults, seed, deadline, args.in_namespace, is_in_turn=bool(args.kind))


def summarise(records: Sequence[Record]) -> None:
    counts: dict[str, Counter[str]] = {title: Counter() for title in (*(kind.title for kind in KINDS.values()), "all")}
    for record in records:
        for fault in record.landed:
            columns = ["landed", "right JDK" if record.is_right else "wrong JDK", record.check]
            if fault.was_felt:
                columns.append("cost a verdict")
            if record.complaints:
                columns.append("in a broken trial")
            for title in (KINDS[fault.kind].title, "all"):
                counts[title].update(columns)
    titles = ["landed", "right JDK", "wrong JDK", *CHECKS, "cost a verdict", "in a broken trial"]
    print_table(["fault", *titles], ([title, *(own[t] for t in titles)] for title, own in counts.items() if own))
    usage, broken = resource.getrusage(resource.RUSAGE_CHILDREN), sum(bool(record.complaints) for record in records)
    print(f"{len(records)} trials, {broken} broken, in {usage.ru_utime + usage.ru_stime:.0f} CPU-seconds.")
    print(f"Faults that came too late, and are not counted: {sum(record.missed for record in records)}.")


def main() -> int:
    args = parse()
    kinds = args.kind or [kind for kind in KINDS if set(KINDS[kind].checks) & set(args.check or CHECKS)]
    if any(KINDS[kind].needs_own_disks for kind in kinds) and not args.in_namespace:
        if not (reason := disks.why_unavailable()):
            os.execvp(disks.UNSHARE[0], [*disks.UNSHARE, sys.executable, *sys.argv, _IN_NAMESPACE])
        print(f"Full disks are NOT TRIED, since this host allows no private mount namespace: {reason}", flush=True)
        if args.kind:
            return 2
        kinds = [kind for kind in kinds if not KINDS[kind].needs_own_disks]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with tempfile.TemporaryDirectory(prefix="rvjdk-faults-") as name:
        folder = Path(name).resolve()
        try:
            with ProcessPoolExecutor(args.jobs) as pool:
                records = [record for own in pool.map(trials.run, lanes(args, kinds, folder)) for record in own]
        finally:
            for disk in (*folder.glob("*/cache"), *folder.glob("*/disk")) if args.in_namespace else ():
                disks.unmount(disk)
    summarise(records)
    is_short = sum(len(record.landed) for record in records) < args.faults
    if is_short:
        print(f"The time was up before {args.faults} faults had landed.")
    return int(is_short or any(record.complaints for record in records))


if __name__ == "__main__":
    sys.exit(main())
