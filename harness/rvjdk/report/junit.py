"""junit.xml, for CI systems."""

import itertools
import re
from collections import Counter
from xml.etree import ElementTree

from rvjdk.results import Result, Verdict

_JUNIT_TAGS = {
    Verdict.FAIL: "failure",
    Verdict.ERROR: "error",
    Verdict.KNOWN: "skipped",
    Verdict.ABSENT: "skipped",
}


def document(results: list[Result]) -> bytes:
    root = ElementTree.Element("testsuites", name="rvjdk")
    for name, group in itertools.groupby(results, key=lambda result: f"{result.profile}.{result.suite}"):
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
                element.text = None if result.verdict == Verdict.ABSENT else _printable(f"again: {result.reproduce}")
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _printable(text: str) -> str:
    """XML has no way to write most control characters, and guest output may hold them."""
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "?", text)
