"""Made-up reports, for testing what is said about results without running a JVM."""

from rvjdk.report.model import Cpu, Progress, Report
from rvjdk.results import Kind, Result, Verdict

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
    run = Progress(finished, 3, 1.0, "selection", shard, {"stubs": []}, merged)
    return Report("/out", usual | environment, run, {}, profiles, {}, list(results))
