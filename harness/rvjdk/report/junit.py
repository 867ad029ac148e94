"""junit.xml, for CI systems."""

import itertools
import re
from collections import Counter
from xml.etree import ElementTree

from rvjdk.report import headline, outcome
from rvjdk.report.model import Report
from rvjdk.results import Result, Verdict

_JUNIT_TAGS = {
    Verdict.FAIL: "failure",
    Verdict.ERROR: "error",
    Verdict.KNOWN: "skipped",
    Verdict.ABSENT: "skipped",
}


def document(report: Report) -> bytes:
    root = ElementTree.Element("testsuites", name="rvjdk")
    for name, group in itertools.groupby([*report.results, *_outcome_as_error(report)], key=_suite_name):
        members = list(group)
        tags = Counter(_JUNIT_TAGS.get(result.verdict) for result in members)
        counts = {
            "tests": len(members),
            "failures": tags["failure"],
            "errors": tags["error"],
            "skipped": tags["skipped"],
        }
        suite = ElementTree.SubElement(root, "testsuite", {"name": name, **{k: str(v) for k, v in counts.items()}})
        for result in members:
            title = _printable(" ".join(filter(None, [result.test, result.routine, result.kind])))
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=title, time=f"{result.seconds:.2f}")
            if tag := _JUNIT_TAGS.get(result.verdict):
                message = _printable(f"{result.kind or result.verdict}: {result.detail}")
                element = ElementTree.SubElement(case, tag, type=result.verdict, message=message)
                if result.reproduce and result.verdict != Verdict.ABSENT:
                    element.text = _printable(f"again: {result.reproduce}")
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _outcome_as_error(report: Report) -> list[Result]:
    """A run that was cut short, or that --strict refuses, must not look green for want of a failed result."""
    if outcome.of(report) in (outcome.Outcome.FAILED, outcome.Outcome.ERROR):
        return []
    if report.is_complete and outcome.exit_status(report) == 0:
        return []
    return [Result(None, Verdict.ERROR, detail=headline.of(report), test="outcome")]


def _suite_name(result: Result) -> str:
    return f"{result.profile}.{result.suite}" if result.profile else "rvjdk"


def _printable(text: str) -> str:
    """XML has no way to write most control characters, and guest output may hold them."""
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)
