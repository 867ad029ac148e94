"""Each instruction's line in the generator. test_fault_classes.py has the lines of findings."""

import itertools
import os
import re
import shutil
import zipfile
from dataclasses import replace

import pytest

import emitters
from rvjdk.intrinsics import registry
from rvjdk.jvm import lines
from rvjdk.jvm.probe import working_probe
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import jdk
from rvjdk.tools.build import line_tables

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("lines")]

MAX, SCALAR = map(Catalog.built_in().cpu, ("max", "rv64gc"))
GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
MD5 = "md5_implCompress"


@pytest.fixture(scope="module")
def patched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lines")
    return TargetSpec("patched", qemu="strict").target(folder, folder)


@pytest.fixture(scope="module")
def instructions(patched):
    """Of every stub, on CPUs that get different code."""
    found = [lines.find_lines(patched, Catalog.built_in().cpu(cpu)) for cpu in ("max", "rv64gc", "rv64gcv")]
    own = [(name, stubs[name]) for stubs in found for name in stubs if name in registry.stubs()]
    assert len({name for name, _ in own}) == 48
    return [(stub, offset) for _, stub in own for offset in stub.code.flow.instructions]


def misfits(instructions, shift=0):
    return [
        f"{stub.code.blob} {stub.instruction(offset)} at {line}"
        for stub, offset in instructions
        for line in stub.by_offset[offset][:1]
        if not emitters.can_emit(emitters.text_at(line.file, line.number + shift), stub.code.code, offset)
    ]


def test_every_instruction_of_every_stub_names_a_line_that_emits_it(instructions):
    assert len(instructions) > 20_000
    assert misfits(instructions) == []


def test_the_next_line_would_not_do(instructions):
    assert len(misfits(instructions[::100], shift=1)) > len(instructions[::100]) / 2


def test_each_call_in_a_chain_calls_the_function_before_it(instructions):
    chains = {stub.by_offset[offset] for stub, offset in instructions}
    calls = {(inner.function, outer) for chain in chains for inner, outer in itertools.pairwise(chain)}
    wrong = [(name, str(line)) for name, line in calls if not re.search(rf"\b{name}\b|this->\*", line.text)]
    assert len(calls) > 400
    assert [(name, line) for name, line in wrong if name != "lambda"] == []
    assert {chain[-1].function.startswith("generate") for chain in chains} == {True}


def test_a_callee_has_lines_too(patched):
    with_copies = replace(patched, library=("arrayof_jlong_arraycopy",))
    stubs = [stub for stub in lines.find_lines(with_copies, SCALAR).values() if stub.callees]
    assert stubs
    assert all(stub.by_offset.keys() >= stub.callees.keys() for stub in stubs)


def test_the_recorded_code_is_what_a_check_tests_and_other_code_gets_no_lines(patched, tmp_path):
    tested = working_probe(patched, SCALAR, tmp_path).stubs[MD5]
    assert lines.find_lines(patched, SCALAR)[MD5].code.code == tested.code
    assert lines.lines_of(patched, SCALAR, MD5, tested)
    assert not lines.lines_of(patched, SCALAR, MD5, lines.find_lines(patched, MAX)[MD5].code)


@pytest.fixture
def own_build(patched, tmp_path):
    """As a user's `make images` leaves it, with no word from rvjdk."""
    home = tmp_path / "my tree/build/linux-riscv64/images/jdk"
    shutil.copytree(patched.jdk.home, home, ignore=shutil.ignore_patterns("rvjdk-build.json", "src.zip", "*.sym"))
    shutil.copytree(patched.jdk.home.parent / line_tables.SOURCE / "src", tmp_path / "my tree/src")
    os.utime(home / "lib/server/libjvm.so")
    return home


def first_line(patched, home):
    return lines.find_lines(replace(patched, jdk=jdk.resolve(str(home))), SCALAR)[MD5].by_offset[0][-1]


def test_a_users_own_build_has_lines_in_its_tree_from_zipped_symbols(patched, own_build, tmp_path):
    tables = own_build / "lib/server" / line_tables.DEBUG_FILE
    with zipfile.ZipFile(tables.with_suffix(".diz"), "w") as archive:
        archive.write(tables, tables.name)
    tables.unlink()
    line, expected = first_line(patched, own_build), lines.find_lines(patched, SCALAR)[MD5].by_offset[0][-1]
    assert (str(line), line.text) == (f"{tmp_path}/my tree/{GENERATOR}:{expected.number}", expected.text)


def test_a_file_that_was_edited_after_the_build_gives_no_text(patched, own_build, tmp_path):
    later = (own_build / "lib/server/libjvm.so").stat().st_mtime + 60
    os.utime(tmp_path / "my tree" / GENERATOR, (later, later))
    line = first_line(patched, own_build)
    assert (str(line), line.text) == (f"{GENERATOR}:{line.number}", "")


def test_the_tables_of_another_libjvm_are_not_used(own_build):
    shutil.copy(jdk.default().libjvm, own_build / "lib/server/libjvm.so")
    assert "--with-native-debug-symbols" in lines.why_none(jdk.resolve(str(own_build)))
