"""The result of a check fits on one screen, and leads to the rest."""

from dataclasses import replace

from reports import PROFILES, report_of, result
from rvjdk import cli
from rvjdk.intrinsics import registry
from rvjdk.report import files, terminal

DETAIL = "wrong sum\nsmallest case: 7 bytes\nexpected 1, got 2"


def shown(capsys, *results):
    terminal.show(report_of(*results))
    return capsys.readouterr().out


def test_a_new_fault_keeps_its_details_where_known_defects_lose_theirs(capsys):
    known = [result(stub, "known", "abi", detail="old news", defect=stub) for stub in registry.default()[:12]]
    text = shown(capsys, *known, result("md5", "fail", "wrong-result", detail=DETAIL))
    assert len(text.splitlines()) <= terminal.SCREEN
    assert "smallest case: 7 bytes" in text
    assert "old news" not in text
    assert text.count("KNOWN ") == len(known)


def test_equal_rows_share_a_line_to_make_room_for_a_new_faults_details(capsys):
    stubs = registry.default()
    fault = result(stubs[-1], "fail", "wrong-result", detail=DETAIL)
    text = shown(capsys, *(result(stub, "pass") for stub in stubs[:-1]), fault)
    rows = [line.split() for line in text.splitlines() if line.startswith(tuple(stubs))]
    assert rows == [[stubs[0], "and", str(len(stubs) - 2), "more", "pass"], [stubs[-1], "FAIL"]]
    assert "smallest case: 7 bytes" in text


def test_a_faults_one_line_names_the_defect_that_it_looks_like(capsys):
    faults = [result(stub, "fail", "abi", detail=DETAIL, resembles=f"old-{stub}") for stub in registry.default()[:12]]
    text = shown(capsys, *faults)
    assert "smallest case" not in text
    assert f"(looks like {faults[0].resembles})  [1]" in text


def test_a_stub_that_is_absent_everywhere_has_no_row(capsys):
    text = shown(capsys, result("md5", "pass"), *(result("sha9", "absent", profile=name) for name in PROFILES))
    assert [line.split()[0] for line in text.splitlines() if line.startswith(("md5", "sha9"))] == ["md5"]
    assert "1 stub absent everywhere" in text


def test_the_printed_command_gives_a_findings_details(capsys, tmp_path):
    faults = [result(stub, "fail", "wrong-result", detail=f"{DETAIL} in {stub}") for stub in registry.default()[:20]]
    report = replace(report_of(*faults), out=str(tmp_path))
    files.write(report)
    terminal.show(report)
    text = capsys.readouterr().out
    assert len(text.splitlines()) <= 60
    assert "smallest case" not in text
    (command,) = [line.partition(": rvjdk ")[2].split() for line in text.splitlines() if "--finding" in line]
    assert cli.main([*command[:-1], "20"]) == 0
    assert f"got 2 in {registry.default()[19]}" in capsys.readouterr().out
    assert cli.main([*command[:-1], "21"]) == 2
    assert "this check has 20 findings" in capsys.readouterr().err
