"""What a bisection has learnt so far. With it, the same command goes on where it stopped."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from rvjdk.base import cache, userfiles
from rvjdk.bisect.marks import Trial

FORMAT = 1
FILE = "bisect.json"


@dataclass
class Journal:
    format: int = FORMAT
    arguments: list[str] | None = None
    """Those of the check, once they are settled."""
    trials: dict[str, Trial] = field(default_factory=dict)
    """By commit."""


def load(folder: Path) -> Journal:
    if not (folder / FILE).exists():
        return Journal()
    journal = userfiles.read_json(folder / FILE, Journal, "journal of a bisection", FORMAT)
    journal.trials = {commit: trial for commit, trial in journal.trials.items() if not trial.may_pass_later}
    return journal


def save(journal: Journal, folder: Path) -> None:
    cache.write_atomically(folder / FILE, msgspec.json.format(msgspec.json.encode(journal, order="sorted")))
