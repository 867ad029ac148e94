"""What a check says while its tests run: each new fault when it is first seen, and in a log how far it is."""

import logging
from collections import Counter
from collections.abc import Sequence

from rvjdk.base import ui
from rvjdk.intrinsics import registry
from rvjdk.report import findings
from rvjdk.results import Result, Verdict

_MOST_FAULTS, _FEW_JOBS, _STEPS_IN_A_LOG = 10, 8, 4
_LOG = logging.getLogger(__name__)


class News:
    """If it `is_quiet`, its log may be public, so it gives no verdict."""

    def __init__(self, *, is_quiet: bool) -> None:
        self._is_quiet = is_quiet
        self._told: set[object] = set()

    def tell(self, results: Sequence[Result], number: int, total: int) -> None:
        """Of the job that was the `number`th to finish."""
        if results and not self._is_quiet:
            counts = Counter(result.verdict for result in results)
            tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
            place = f"{results[0].profile}: {results[0].suite} ({results[0].test_name})"
            (ui.notice if total <= _FEW_JOBS else _LOG.debug)(f"[{number}/{total}] {place}: {tally}")
            self._tell_findings(results)
        is_step = number * _STEPS_IN_A_LOG // total > (number - 1) * _STEPS_IN_A_LOG // total
        if is_step and _FEW_JOBS < total != number and not ui.messages.is_terminal and not ui.is_counting_steps():
            ui.notice(f"[{number}/{total}] tests are done")

    def _tell_findings(self, results: Sequence[Result]) -> None:
        for finding in findings.group_findings(results):
            example = finding.example
            # One known defect shows that the check works. The result lists the rest.
            subject = Verdict.KNOWN if finding.verdict == Verdict.KNOWN else findings.cause_of(example)
            if subject not in self._told and len(self._told) < _MOST_FAULTS:
                self._told.add(subject)
                ui.notice(ui.printable(f"Found: {finding.verdict.upper()} {_describe(example)}, on {example.profile}"))


def _describe(result: Result) -> str:
    defect = registry.defects().get(result.defect or "")
    what = defect.title if defect else result.symptom or result.kind or result.detail.partition("\n")[0]
    return f"{result.routine or result.test_name}: {what}"
