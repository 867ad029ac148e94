"""Why a `@run` did not pass, before any stub is blamed."""

import re
from collections.abc import Sequence
from pathlib import Path

from rvjdk.jvm import deaths
from rvjdk.results import Kind, Result, Verdict
from rvjdk.suites.jtreg.jtr import Section

# A test that ends in one of these does not fit the JDK, or the host ran short. That says nothing about a stub.
_NOT_THE_JDKS_FAULT = re.compile(
    r"java\.lang\.(NoSuch(Method|Field)(Error|Exception)|NoClassDefFoundError|ClassNotFoundException"
    r"|UnsatisfiedLinkError|UnsupportedClassVersionError|OutOfMemoryError)\b"
    r"|java\.n?io\.[\w.]+: (.*No space left on device|Cannot run program|Could not find file \S*/bin/)"
    r"|java\.lang\.RuntimeException: Failed to find \w+, looked in"
)
# The JDK that a test sees has no tool but java, and the host cannot execute a riscv64 program.
_HARNESS_LINE = re.compile(
    r"(?m)^rvjdk agent: |^\S.*: \S*jdk/+bin/+\w+: (not found|No such file or directory)$|^\S.*: Exec format error$"
)
# A child JVM may have met these, or the test may only speak of them.
_HINT_AT_HOST = re.compile(r"No space left on device|Cannot allocate memory|OutOfMemoryError|insufficient memory")
_STACK_TRACE = re.compile(r"(?m)^(?P<thrown>[\w$]+(?:\.[\w$]+)+(?::.*)?)\n(?P<rest>(?:(?:\t|Caused by: ).*\n)+)")
_EXIT_CODE = re.compile(r"exit code:? (\d+)")
_BY_SIGNAL = range(129, 193)
# Paths, object hashes, numbers, bytes in hexadecimal, and long strings with digits, such as Base64.
_VARYING = r"\S*/\S*|@[0-9a-f]+\b|\b\d\w*|\b(?:[0-9a-fA-F]{2})+\b|\b[0-9a-f]*\d[0-9a-f]*\b|\b(?=\w*\d)\w{24,}"
_LONGEST_SYMPTOM = 160


def judge_failure(section: Section, launches: Sequence[Path]) -> Result:
    if any((folder / "hung").exists() for folder in launches):
        return deaths.hang("the JVM was killed without finishing")
    for folder in launches:
        if crash := deaths.crash_in(folder):
            return crash
    complaints = [line.strip() for line in section.output.splitlines() if re.search(r"(?i)error|exception", line)]
    detail = "; ".join([section.status, *complaints[:1]])[:400]
    if death := deaths.by_signal(section.output, detail):
        return death
    if (code := _EXIT_CODE.search(section.status)) and int(code[1]) in _BY_SIGNAL:
        return Result(None, Verdict.ERROR, detail=f"the test's JVM was ended by signal {int(code[1]) - 128}: {detail}")
    thrown = _fatal_exceptions(section)
    is_excused = any(map(_NOT_THE_JDKS_FAULT.match, thrown)) or _HARNESS_LINE.search(section.output)
    if not section.status.startswith("Failed") or is_excused:
        return Result(None, Verdict.ERROR, detail=detail or "jtreg recorded no result")
    if thrown:
        symptom = _without_data(re.sub(r"^(?:[\w$]+\.)+", "", thrown[0]))
    else:
        ending = f"exit code {code[1]}" if code else _without_data(section.status.removeprefix("Failed. "))
        symptom = ": ".join([ending, *map(_without_data, complaints[:1])])
    return Result(None, Verdict.FAIL, Kind.TEST_FAILED, detail, symptom=symptom[:_LONGEST_SYMPTOM])


def hints_at_host(section: Section) -> bool:
    """Words prove nothing, but they call for a second run."""
    return bool(_HINT_AT_HOST.search(section.output))


def _fatal_exceptions(section: Section) -> list[str]:
    """Those that ended the test or one of its methods, with their causes. It may have caught and printed others."""
    output, found = section.output, []
    for trace in _STACK_TRACE.finditer(output):
        line_before = output[output.rfind("\n", 0, max(trace.start() - 1, 0)) + 1 : trace.start()]
        # As jtreg's wrappers for `main`, JUnit and TestNG print them.
        is_fatal = re.compile(r"\s*(JavaTest Message: +Test threw exception|FAILED +\S)").match(output, trace.end())
        if is_fatal or re.match(r"(test|config) .*: failure", line_before):
            found += [trace["thrown"], *re.findall(r"(?m)^Caused by: (.*)", trace["rest"])]
    # A message of several lines hides its trace, and the status has its first line.
    return found or re.findall(r"threw exception: (\S.*)", section.status)


def _without_data(text: str) -> str:
    """The same for one fault in any build and run."""
    return re.sub(r"#(?:\W*#)*", "#", re.sub(rf"-?(?:{_VARYING})", "#", text)).strip()
