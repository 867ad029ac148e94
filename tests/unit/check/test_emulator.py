"""When a check needs the strict QEMU, and what it does if that cannot be built."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from reports import report_of, result
from rvjdk.base.errors import HarnessError
from rvjdk.check import emulator
from rvjdk.jvm.target import Target
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.machines.user import UserMachine
from rvjdk.report import gate, headline, remarks
from rvjdk.report.model import Code
from rvjdk.riscv.profiles import Catalog
from rvjdk.suites.context import Context
from rvjdk.tools import strict_qemu


@pytest.mark.parametrize(
    ("cpu", "words"),
    [
        ("k230", ["misaligned access outside"]),
        ("v256-half", ["half vl"]),
        ("visionfive2,detect=on", ["detection"]),
        *((cpu, []) for cpu in ("half-vl", "visionfive2", "detect", "zvkn")),
    ],
)
def test_only_some_profiles_need_it(cpu, words):
    unseen = emulator.list_unseen([Catalog().cpu(cpu)])
    assert all(word in text for word, text in zip(words, unseen, strict=True))


def test_a_build_that_failed_is_tried_again_a_day_later_and_never_against_the_users_choice(tmp_path, monkeypatch):
    def build():
        tries.append(None)
        raise HarnessError("no compiler")

    tries = []
    monkeypatch.setenv("RVJDK_CACHE", str(tmp_path))
    monkeypatch.setattr(strict_qemu, "build", build)
    context = Context(TargetSpec(), Target(None, UserMachine(None, Path())), tmp_path)
    emulator.on_strict_qemu(replace(context, spec=TargetSpec(qemu="debian")))
    assert not tries
    assert [emulator.on_strict_qemu(context) for _ in range(2)] == [context] * 2
    assert len(tries) == 1
    os.utime(next(tmp_path.rglob("qemu-failed-*")), (0, 0))
    emulator.on_strict_qemu(context)
    assert len(tries) == 2


def test_the_headline_says_what_was_not_seen():
    qemu = {"path": "/qemu", "version": "11.1", "blind_spots": [], "unseen": ["half vl"]}
    report = report_of(result("mulAdd", "pass"), qemu=qemu)
    assert headline.compose(report).endswith("Not seen without the strict QEMU: half vl.")
    assert gate.decide(report).exit_status == 0


@pytest.mark.parametrize(("line", "count"), [("+0x0 vsetvli t0,a0,e8,m1,ta,ma", 1), ("+0x0 ret", 0)])
def test_the_limit_of_vlen_is_stated_once_if_vector_code_was_tested(line, count):
    report = report_of(*(result("mulAdd", "pass", profile=name) for name in ("rv64gcv", "v128-ones")))
    report = replace(report, code={"code of mulAdd": Code("mulAdd", "", [line])})
    assert sum("No VLEN above 1024" in text for text in remarks.circumstances(report)) == count
