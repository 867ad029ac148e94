"""Says how a shortened test differs from upstream's, for those who are told that it passed."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from rvjdk.results import Result, Verdict
from rvjdk.suites.jtreg import turns
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import JtregTest

_COMPILE_ONLY = "-XX:CompileCommand=compileonly,"
_THRESHOLD = "-XX:CompileCommand=CompileThresholdScaling,"
# These only serve the two above.
_FOR_COMPILING = ("-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=quiet", "-XX:CompileCommand=inline,")


def list_changes(
    test: JtregTest, kept: Sequence[Action], described: Sequence[Action], unfound: Collection[str] = ()
) -> tuple[str, ...]:
    """`kept` are those of the `described` runs that are made. `unfound` are texts that were not there to replace."""
    changes = [test.counts] if test.counts and not unfound else _edits(test, unfound)
    made, upstream = (sum(not action.is_helper for action in actions) for actions in (kept, described))
    if made < upstream:
        changes.append(f"{made} of its {upstream} runs")
    return (*changes, *_options(test.flags))


def _edits(test: JtregTest, unfound: Collection[str]) -> list[str]:
    edits = [f"the added arguments {' '.join(test.arguments)}"] if test.arguments else []
    return edits + [f'"{new}" in place of "{old}"' for old, new in test.replacements if old not in unfound]


def _options(flags: Sequence[str]) -> list[str]:
    changes = []
    if any(flag.startswith(_COMPILE_ONLY) for flag in flags):
        is_early = any(flag.startswith(_THRESHOLD) for flag in flags)
        changes.append("only chosen methods compiled" + (", and early" if is_early else ""))
        flags = [flag for flag in flags if not flag.startswith((_COMPILE_ONLY, _THRESHOLD, *_FOR_COMPILING))]
    if flags:
        changes.append(f"the added options {' '.join(flags)}")
    return changes


def mark(results: Sequence[Result], changes: tuple[str, ...]) -> list[Result]:
    """An absent stub has no verdict that shortening could weaken."""
    if any(result.detail == turns.DETAIL for result in results):
        changes += ("its runs in one JVM",)
    return [result if result.verdict == Verdict.ABSENT else replace(result, shortened=changes) for result in results]
