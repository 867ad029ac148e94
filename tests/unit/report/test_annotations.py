"""Findings as workflow commands of GitHub Actions."""

import re
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from reports import report_of, result, review_of
from rvjdk.base import ui
from rvjdk.report import annotations
from rvjdk.results import Blame
from rvjdk.review import terminal
from rvjdk.tools.build.upstream_gate.model import Diagnostic, GateResult

CRC, POLY = "updateBytesCRC32", "poly1305_processBlocks"
GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"


def at(*numbers):
    return tuple(Blame("+0x4 ld t5,0(a3)", (f"/srv/src/hotspot/jdk/{GENERATOR}:{n}",), ()) for n in numbers)


@pytest.fixture
def commands(monkeypatch, capsys):
    """Gives what the runner would obey of the output so far: each level with its properties and its message."""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, getattr(sys, name))

    def read():
        output, found = "".join(capsys.readouterr()), []
        assert "##[" not in output
        for line in (line.lstrip() for line in re.split("[\r\n]", output)):
            if line.startswith("::"):
                level, properties, message = re.fullmatch(r"::(\S+?)(?: (.*?))?::(.*)", line).groups("")
                pairs = (pair.split("=", 1) for pair in properties.split(",") if pair)
                found.append((level, {name: unquote(value) for name, value in pairs}, unquote(message)))
        return found

    return read


def test_outside_actions_nothing_is_printed(capsys):
    annotations.annotate_check(report_of(result(CRC, "fail", "misaligned", blamed=at(7))))
    assert capsys.readouterr().out == ""


def test_a_fault_lies_on_its_line_and_its_text_is_no_command(commands):
    text = "100%0A, a::b\r::stop-commands::x\n::error::forged ##[error]"
    annotations.annotate_check(report_of(result(CRC, "fail", "misaligned", symptom=text, detail=text, blamed=at(7))))
    ((level, properties, message),) = commands()
    assert (level, properties["file"], properties["line"]) == ("error", GENERATOR, "7")
    assert "100%0A, a::b" in properties["title"]
    assert "\n100%0A, a::b\n" in message


def test_other_output_cannot_pose_as_a_command(commands):
    annotations.guard_output()
    ui.output.print("a\n      ::error::forged\r::add-mask::x")
    ui.notice("b ##[error]forged")
    print("rvjdk: it does not build:\n::warning::forged", file=sys.stderr)
    assert commands() == []


def test_each_finding_gets_a_line_before_any_gets_two_and_faults_come_first(commands):
    results = [
        result(None, "error", detail="the host failed"),
        result(CRC, "fail", "misaligned", blamed=at(*range(1, 30))),
        result(CRC, "fail", "wrong-result", changed=at(99)),
    ]
    annotations.annotate_check(report_of(*results))
    assert [properties.get("line") for _, properties, _ in commands()] == ["1", "99", None, *map(str, range(2, 9))]


@pytest.mark.parametrize(
    ("verdict", "likeness", "level"),
    [("known", "defect", "notice"), ("fail", "defect", "warning"), ("fail", "resembles", "error")],
)
def test_a_released_defect_is_no_error_and_is_not_given_away(commands, verdict, likeness, level):
    fault = result(POLY, verdict, "wrong-result", detail="block of 0xFF", blamed=at(7), **{likeness: "lost-carry"})
    annotations.annotate_check(report_of(fault))
    ((found, properties, message),) = commands()
    assert (found, list(properties)) == (level, ["title"])
    assert not re.search("0xFF|carry|wrong", properties["title"] + message)


def test_a_review_annotates_what_is_new_and_what_the_compiler_said(commands):
    old = result(POLY, "known", "misaligned", defect="old", blamed=at(5))
    head = report_of(old, result(CRC, "fail", "misaligned", blamed=at(7)))
    review = review_of(report_of(old, result(CRC, "pass")), head, [CRC])
    said = Diagnostic("src/a,b.cpp", 3, 9, "warning", "unused 'x'"), Diagnostic("src/z.cpp", 4, 0, "error", "expected")
    review.gate = GateResult(diagnostics=said)
    terminal.show(review, Path("/out/reviews/1"), Path("/out"), discloses=False, tree=Path("/jdk"))
    places = [(level, one["file"], one["line"], one.get("col")) for level, one, _ in commands()]
    assert places == [
        ("error", GENERATOR, "7", None),
        ("error", "src/z.cpp", "4", None),
        ("warning", "src/a,b.cpp", "3", "9"),
    ]
