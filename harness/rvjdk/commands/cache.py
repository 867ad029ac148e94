"""Show what the cache holds, by kind, and remove what is old. That is safe while other rvjdk commands run.

examples:
  rvjdk cache
  rvjdk cache --prune                   remove what the column `old` counts
  rvjdk cache --prune --older-than 0    remove all that is not in use, downloads and builds too
"""

import argparse
import math
import os
import time
from collections.abc import Sequence

from rvjdk.base import cache, inventory, pruning, ui
from rvjdk.base.errors import BadInput
from rvjdk.base.inventory import Entry, Kind
from rvjdk.commands import options

# For what is quick to get back. By itself, that goes later.
_DAYS = 1
_ROW = "{:18} {:>8} {:>9} {:>10} {:>10} {:>9}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prune", action="store_true", help="remove the old entries that nothing is using")
    parser.add_argument(
        "--older-than",
        type=float,
        metavar="DAYS",
        help="an entry is old if it was unused for so long (default: 30 for downloads and builds, 1 for the rest)",
    )


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    days = args.older_than
    if days is not None and not 0 <= days < math.inf:
        raise BadInput(f"--older-than takes a number of days from 0 on, not {days:g}")
    if args.prune:
        _prune(days)
    _show(days)
    return 0


def _find_old(kind: Kind, entries: Sequence[Entry], days: float | None) -> list[Entry]:
    usual = kind.days if kind.cost else _DAYS
    return pruning.find_old(kind, entries, usual if days is None else days)


def _prune(days: float | None) -> None:
    freed, count, spared = 0, 0, 0
    for kind in inventory.KINDS:
        old = _find_old(kind, inventory.list_entries(kind), days)
        whole = {entry for entry in old if entry.path in entry.files}
        spared += len(old)
        for entry in pruning.remove(old):
            freed, count, spared = freed + entry.size, count + 1, spared - 1
            if kind.cost and entry in whole:
                name = ui.printable(str(entry.path.relative_to(cache.root())))
                ui.output.print(f"Removed {name}, unused for {_age(entry)}. Getting it back takes {kind.cost}.")
    kept = f" Kept {spared:,} more, which are in use or cannot be removed." if spared else ""
    ui.output.print(f"Removed {count:,} old {'entry' if count == 1 else 'entries'} of {_size(freed)}.{kept}\n")


def _show(days: float | None) -> None:
    root = cache.root()
    listed = {kind: inventory.list_entries(kind) for kind in inventory.KINDS}
    if not any(listed.values()):
        ui.output.print(f"The cache at {root.parent} is empty.")
        return
    ui.output.print(f"The cache is at {root.parent}.\n")
    ui.output.print(_ROW.format("kind", "entries", "size", "last used", "oldest", "old"))
    all_old = 0
    for kind, entries in listed.items():
        if entries:
            old = sum(entry.size for entry in _find_old(kind, entries, days))
            all_old += old
            size, ages = _size(sum(entry.size for entry in entries)), (_age(entries[0]), _age(entries[-1]))
            ui.output.print(_ROW.format(kind.name, f"{len(entries):,}", size, *ages, _size(old) if old else "-"))
    count = sum(map(len, listed.values()))
    # Built JDKs share files with the downloads, and the cache has a few files of no kind.
    total = inventory.size_of([root], set())
    ui.output.print(_ROW.format("on disk", f"{count:,}", _size(total), "", "", _size(all_old) if all_old else "-"))
    if all_old and os.access(root, os.W_OK):
        ui.output.print("\n`--prune` removes what is old, unless it is in use.")


def _size(size: int) -> str:
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def _age(entry: Entry) -> str:
    seconds = max(time.time() - entry.used, 0)
    if seconds >= 2 * pruning.DAY:
        return f"{seconds / pruning.DAY:.0f} days"
    return f"{seconds / 3600:.0f} h" if seconds >= 3600 else f"{seconds / 60:.0f} min"
