"""report.json and junit.xml."""

import importlib.metadata
import itertools
import json
import re
from collections import Counter
from typing import Any
from xml.etree import ElementTree

from rvjdk import cache, sharing
from rvjdk.plan import Plan
from rvjdk.results import Result, Verdict
from rvjdk.session import Session
from rvjdk.stubs import known

FORMAT = 1
_JUNIT_TAGS = {
    Verdict.FAIL: "failure",
    Verdict.ERROR: "error",
    Verdict.KNOWN: "skipped",
    Verdict.ABSENT: "skipped",
}


def write(plan: Plan, session: Session) -> None:
    order = {profile.name: index for index, profile in enumerate(plan.profiles)}
    results = sorted(session.results, key=lambda result: (order.get(result.profile, -1), result.suite))
    # One result a line: small enough for the full matrix, and easy to search.
    rows = ",\n".join(json.dumps(result.to_json()) for result in results)
    head = json.dumps(_head(plan, session), indent=1).removesuffix("\n}")
    cache.write_atomically(plan.options.out / "report.json", f'{head},\n "results": [\n{rows}\n]}}\n')
    cache.write_atomically(plan.options.out / "junit.xml", _junit(results))


def _head(plan: Plan, session: Session) -> dict[str, Any]:
    target, options = plan.target, plan.options
    qemu = target.machine.qemu
    used = {result.defect for result in session.results}
    return {
        "format": FORMAT,
        "complete": session.finished == len(plan.jobs),
        "environment": {
            "rvjdk": importlib.metadata.version("rvjdk"),
            "jdk": {"home": str(target.jdk.home), "version": target.jdk.version},
            "qemu": {"path": str(qemu.path), "version": qemu.version, "blind_spots": qemu.blind_spots},
            "backend": "user",
            "seed": options.seed,
            "strict": options.strict,
            "upstream": options.upstream,
            "jvm_args": target.jvm_args,
            "test_root": plan.test_root and str(plan.test_root),
        },
        "sharing": sharing.RULE,
        "defects": {defect.name: defect.explanation for defect in known.DEFECTS if defect.name in used},
        "profiles": {
            profile.name: {
                "spec": profile.spec,
                "qemu_cpu": profile.qemu_cpu,
                "jvm_flags": target.flags(profile),
                "notes": profile.notes,
                "code": plan.probes[profile].digests,
                "unchecked": plan.probes[profile].unchecked,
            }
            for profile in plan.profiles
        },
    }


def _junit(results: list[Result]) -> bytes:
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
