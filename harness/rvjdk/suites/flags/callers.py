"""The Java callers of each stub that a start leaves missing while its flag is on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.intrinsics import registry
from rvjdk.results import Result
from rvjdk.suites.api import execution, ungenerated
from rvjdk.suites.context import Context
from rvjdk.suites.flags import starts
from rvjdk.suites.flags.starts import Outcome, Start


def pick_starts(
    stubs: Sequence[str], usual: Outcome, made: Sequence[tuple[Start, Outcome]]
) -> Iterator[tuple[Start, Outcome, list[str]]]:
    """Each stub goes with the first start that shows it so. What `usual` shows is tried without any forced flag."""
    tried = set(_missing(stubs, usual))
    for start, outcome in made:
        if new := [state for state in _missing(stubs, outcome) if state not in tried]:
            tried.update(new)
            yield start, outcome, [stub for stub, _ in new]


def _missing(stubs: Sequence[str], outcome: Outcome) -> list[tuple[str, bool]]:
    """Each with whether its parent flag is on, since C2 may look at that too."""
    return [
        (stub, outcome.is_on(registry.stubs()[stub].parent_switch))
        for stub in filter(outcome.probe.is_on_without_stub, stubs)
        if not registry.is_library(stub)
    ]


def find_faults(context: Context, start: Start, outcome: Outcome, stubs: Sequence[str], folder: Path) -> list[Result]:
    """Runs the callers in a JVM like that of `start`."""
    like_start = replace(context, target=starts.on_kernel(context.target, start), probes={start.profile: outcome.probe})
    tiers = execution.execute(like_start, start.profile, stubs, start.options, folder)
    return [result for tier in tiers for result in ungenerated.judge(like_start, tier, tiers)]
