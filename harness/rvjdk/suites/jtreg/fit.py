"""Whether a group's entry fits the tests at hand. The built-in groups serve every release, and the tests differ."""

from collections.abc import Collection, Sequence

from rvjdk.base.errors import HarnessError
from rvjdk.results import Result, Verdict
from rvjdk.suites.jtreg import tree
from rvjdk.suites.jtreg.description import Action
from rvjdk.suites.jtreg.groups import ChosenTests, JtregTest


def why_unfit(chosen: ChosenTests, test: JtregTest) -> str:
    """Empty if the test can be run as its group says."""
    if chosen.root is None:
        return chosen.why_no_root
    if not (chosen.root / test.file).is_file():
        return f"{_owner(chosen)} have no {test.file}"
    # It would run at full length under the time limit of a short test, and be reported as a hang.
    if not test.group and not chosen.upstream and (unfound := unfound_texts(chosen, test)):
        return f'{test.name} cannot be shortened, since {_owner(chosen)} lack "{unfound[0]}" (--upstream runs it whole)'
    return ""


def _owner(chosen: ChosenTests) -> str:
    return f"the tests of JDK {chosen.version}" if chosen.version else "these tests"


def unfound_texts(chosen: ChosenTests, test: JtregTest) -> list[str]:
    """Those that the group replaces, and that neither the test nor a Java file beside it has."""
    if chosen.root is None or not test.replacements:
        return []
    file = chosen.root / test.file
    # Another test in the folder may have the same loop.
    helpers = [other for other in file.parent.glob("*.java") if not tree.is_test(other)]
    texts = [tree.read(source) for source in (file, *helpers)]
    return [old for old, _ in test.replacements if not any(old in text for text in texts)]


def judge_unfit(chosen: ChosenTests, test: JtregTest, stubs: Sequence[str], present: Collection[str]) -> list[Result]:
    """A release that has none of a test's stubs need not have the test."""
    reason = why_unfit(chosen, test)
    is_jdks_tree = chosen.root is not None and tree.suite_root(chosen.root / test.file) not in (None, chosen.root)
    if present or not test.rules or not is_jdks_tree:
        raise HarnessError(reason)
    detail = f"the stub is not generated, and {reason}"
    return [Result(stub, Verdict.ABSENT, detail=detail) for stub in test.stubs if stub in stubs]


def require_runs(test: JtregTest, actions: Sequence[Action], generated: Collection[str]) -> None:
    """A built-in rule may be for a run that came with a later release's stub."""
    unmatched = set(test.stubs).difference(*(action.stubs for action in actions))
    if needed := unmatched if test.group else unmatched.intersection(generated):
        raise HarnessError(f"no @run line of {test.name} matches the rule for {', '.join(sorted(needed))}")
