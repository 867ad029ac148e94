"""junit.xml, for CI systems. They follow a test by its name, so each name is unique and holds no verdict."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from rvjdk.report import disclosure, gate, headline, source
from rvjdk.report.model import Report, find_unexamined
from rvjdk.report.paths import tree_path
from rvjdk.results import Result, Verdict
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import has_trait

_JUNIT_TAGS = {
    Verdict.FAIL: "failure",
    Verdict.ERROR: "error",
    Verdict.KNOWN: "skipped",
    Verdict.UNDECIDED: "skipped",
    Verdict.ABSENT: "skipped",
}


def document(report: Report) -> bytes:
    suites: dict[str, dict[str, list[Result]]] = {}
    for result in (*report.results, *_of_the_whole_check(report)):
        suite = f"{result.profile}.{result.suite}" if result.profile else "rvjdk"
        # A test of the flags names a stub only when it fails.
        stub = None if has_trait(result.suite, Trait.JUDGES_FLAGS) else result.routine
        suites.setdefault(suite, {}).setdefault(" ".join(filter(None, [result.test_name, stub])), []).append(result)
    root = ElementTree.Element("testsuites", name="rvjdk")
    for name, tests in suites.items():
        suite_element = ElementTree.SubElement(root, "testsuite", name=name, tests=str(len(tests)))
        tags = Counter(_add_test(suite_element, name, title, results) for title, results in tests.items())
        for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite_element.set(attribute, str(tags[tag]))
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _add_test(parent: ElementTree.Element, suite: str, title: str, results: Sequence[Result]) -> str | None:
    """Its gravest verdict counts. Gives the tag for that."""
    seconds = f"{sum(result.seconds for result in results):.2f}"
    case = ElementTree.SubElement(parent, "testcase", classname=suite, name=_printable(title), time=seconds)
    verdict = min((result.verdict for result in results), key=list(Verdict).index)
    if verdict == Verdict.PASS and any(result.is_undecided for result in results):
        verdict = Verdict.UNDECIDED
    if tag := _JUNIT_TAGS.get(verdict):
        gravest = [result for result in results if result.verdict == verdict]
        message = "\n".join(dict.fromkeys(map(_message, gravest)))
        element = ElementTree.SubElement(case, tag, type=verdict, message=_printable(message))
        shown = [result for result in gravest if verdict != Verdict.ABSENT and not _is_withheld(result)]
        blamed = [blame for result in shown for blame in source.blamed_for_fault(result)]
        changed = list(dict.fromkeys(blame for result in shown for blame in result.changed))
        if lines := [line for blame in (*blamed, *changed) for line in blame.lines]:
            file, _, number = _printable(tree_path(lines[0])).rpartition(":")
            case.attrib |= {"file": file, "line": number}
        again = [f"again: {result.reproduce}" for result in shown[:1] if result.reproduce]
        element.text = _printable("\n".join([*source.describe_lines(list(dict.fromkeys(blamed)), changed), *again]))
    return tag


def _is_withheld(result: Result) -> bool:
    return result.likeness is not None and disclosure.is_security_relevant(result)


def _message(result: Result) -> str:
    if _is_withheld(result):
        return f"{disclosure.WITHHELD}; report.json has them"
    return f"{result.kind or result.verdict}: {result.detail}"


def _of_the_whole_check(report: Report) -> Iterator[Result]:
    for stub in report.unchecked:
        yield Result(stub, Verdict.ABSENT, detail="the JDK generates it, and rvjdk cannot judge it", test="unchecked")
    # A check that left something open must not look green for want of a failed result.
    if gate.decide(report).exit_status and not any(result.is_bad for result in report.results):
        gaps = [
            (f"{stub}: {reason}", blames)
            for stub, reasons in find_unexamined(report.results).items()
            for reason, blames in reasons.items()
        ]
        detail = "\n".join([headline.compose(report), *(source.cite_in_tree(*gap) for gap in gaps)])
        first = [blame for _, blames in gaps for blame in blames][:1]
        yield Result(None, Verdict.ERROR, detail=detail, test="outcome", blamed=tuple(first))


def _printable(text: str) -> str:
    """XML has no way to write most control characters, and guest output may hold them."""
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)
