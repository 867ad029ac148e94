"""The commits that gave no report. With these and the reports, a bisection goes on where it stopped."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from rvjdk.base import cache, userfiles

FORMAT = 2
FILE = "bisect.json"


@dataclass(frozen=True)
class Trial:
    trouble: str = ""
    may_pass_later: bool = False
    """Whether the trouble may lie with the host, so that it is worth another try."""


@dataclass(frozen=True)
class _Journal:
    format: int
    trials: dict[str, Trial] = field(default_factory=dict)


def load(folder: Path) -> dict[str, Trial]:
    """By commit: those that need no other try."""
    if not (folder / FILE).exists():
        return {}
    trials = userfiles.read_json(folder / FILE, _Journal, "journal of a bisection", FORMAT).trials
    return {commit: trial for commit, trial in trials.items() if trial.trouble and not trial.may_pass_later}


def save(trials: dict[str, Trial], folder: Path) -> None:
    cache.write_atomically(folder / FILE, msgspec.json.format(msgspec.json.encode(_Journal(FORMAT, trials))))
