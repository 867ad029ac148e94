"""Made-up reports, for testing what is said about results without running a JVM."""

import msgspec

from rvjdk.report.diff import diff
from rvjdk.report.model import Cpu, Environment, Progress, Report
from rvjdk.request import Request
from rvjdk.results import Kind, Result, Verdict
from rvjdk.review.pipeline import Review
from rvjdk.review.sides import Subject
from rvjdk.suites.registry import SUITES

PROFILES = ("rv64gc", "rv64gcv", "v128-ones")


def result(stub, verdict, kind=None, profile="rv64gcv", **fields):
    fields = {"suite": "stubs", "test": "direct calls", **fields}
    return Result(stub, Verdict(verdict), kind and Kind(kind), profile=profile, **fields)


def report_of(*results, unchecked=(), generated=(), finished=3, shard=None, merged=False, **environment):
    """The JDK generates each stub wherever a result says so, and `generated` and `unchecked` everywhere."""
    profiles = {}
    for name in PROFILES:
        present = [r.routine for r in results if r.profile == name and r.verdict != "absent" and r.kind != "missing"]
        code = {stub: f"code of {stub}" for stub in (*present, *generated, *unchecked) if stub}
        profiles[name] = Cpu(name, "", "rv64", [], [], code, list(unchecked))
    usual = {
        "rvjdk": "1",
        "jdk": {"home": "/jdk", "version": "26", "argument": "26", "identity": "0123"},
        "qemu": {"path": "/qemu", "version": "11.1", "blind_spots": []},
        "backend": "user",
        "image": None,
        "seed": 1,
        "strict": False,
        "required": [],
        "stubs": [],
        "expected": [],
        "upstream": False,
        "jvm_args": [],
        "test_root": None,
        "case": None,
    }
    run = Progress(finished, 3, 1.0, "selection", shard and tuple(shard), {"stubs": []}, merged)
    return Report("/out", msgspec.convert(usual | environment, Environment), run, {}, profiles, {}, list(results), "")


def review_of(base, head, changed=(), **request):
    """With one report, or None, for each side."""
    bases, heads = ([report] if report else [] for report in (base, head))
    review = Review(Subject("the base", "the head"), Request(suites=tuple(SUITES), **request), bases=bases, heads=heads)
    review.places, review.diff = {stub: [] for stub in changed}, diff(bases, heads, changed)
    return review
