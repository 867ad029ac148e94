"""The generator's lines in real GDB. test_guide.py stops at a line of the user's own tree."""

import os
import re
import shutil

import pytest

from checks import assert_refused, rvjdk, wait_until
from gittrees import GENERATOR
from paths import ROOT
from rvjdk.base import process
from rvjdk.debug import session
from rvjdk.jvm import lines
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.riscv.profiles import Catalog
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.build import line_tables

CTR, FILE = "counterMode_AESCrypt", "stubGenerator_riscv.cpp"
MACROS = "src/hotspot/cpu/riscv/macroAssembler_riscv.cpp"
PATCHED = ["--jdk", "patched", "--cpu", "vcrypto"]
slow = pytest.mark.slow


def debug(*arguments, commands=()):
    scripted = [word for command in commands for word in ("-ex", f"echo $ {command}\\n", "-ex", command)]
    finished = rvjdk("debug", "--batch", *scripted, *arguments, timeout=600)
    text = finished.stdout + finished.stderr
    assert "Python Exception" not in text, text
    assert finished.returncode == 0, text
    return text


def answers(text):
    """What came before the first command, then what each printed."""
    return re.split(r"(?m)^\$ .*\n", text)


@pytest.fixture(scope="module")
def source():
    return jdk.resolve("patched").home.parent / line_tables.SOURCE


@pytest.fixture(scope="module")
def line_of(source):
    def find(function, text, file=GENERATOR):
        content = (source / file).read_text()
        return content.count("\n", 0, content.index(text, content.index(function))) + 1

    return find


def test_a_jdk_without_lines_says_once_what_would_give_them(target):
    """As a folder, it does not get the symbols that may have been fetched for Debian's."""
    reason = lines.why_none(jdk.resolve(str(target.jdk.home)))
    assert reason
    text = debug("--jdk", target.jdk.home, "--stub", "updateBytesCRC32", commands=["stepi", "rvjdk where"])
    assert " ".join(text.split()).count(reason) == 1
    assert re.match(r"At updateBytesCRC32\+0x\w+ \w+", answers(text)[-1])
    assert_refused(rvjdk("debug", "--jdk", target.jdk.home, "--line", f"{FILE}:1"), "lines are unknown")


@slow
def test_gdbs_own_commands_work_in_a_stub(source, line_of):
    stub, file = "address generate_counterMode_AESCrypt", source / GENERATOR
    first, call = line_of(stub, "__ enter()"), line_of(stub, "aes_load_counter_keys(key)")
    label, after = line_of(stub, "__ bind(L_segment)"), line_of(stub, "aes_load_counters(")
    copied = line_of("void aes_load_counters", "__ slli(low, low")
    commands = ["info line *$pc", "next", "bt"]
    commands += [f"tbreak {FILE}:{call}", "continue", "list", "next", "step", "bt", f"info line {FILE}:{copied}"]
    commands += [f"break {FILE}:{copied}", "continue", "continue", "disassemble /s $pc,+2", f"break {FILE}:{label}"]
    commands += ["delete", "rvjdk finish"]
    text = debug(*PATCHED, "--line", f"{file}:{first}", commands=commands)
    assert "no lines for" not in text
    stop, place, stepped, frames, _, at_call, listing, over, into, inner, *rest = answers(text)
    assert f"{CTR} () at {file}:{first}\n{first}\t    __ enter();" in stop
    assert place.startswith(f'Line {first} of "{file}" starts at address')
    assert re.fullmatch(r"\d+\t    __ mv\(left, len\);\n", stepped)
    assert re.match(rf"#0  {CTR} \(\) at .*\n#1  0x\w+ in \?\? ", frames)
    assert f"called from {file}:{call}\n" in at_call
    assert f"{call}\t    aes_load_counter_keys(key);" in listing
    assert over.endswith(f"{after}\t    aes_load_counters(counter, low);\n")
    assert into.startswith(f"aes_load_counters () at {file}:")
    assert re.match(rf"#0  aes_load_counters \(\) at .*\n#1  {CTR} \(\) at .*:{after}\n", inner)
    address, _, one, two, mixed, on_label, _, result = rest
    assert "starts at address" in address
    offsets = [re.search(rf"At {CTR}\+(\w+) slli .*\n  emitted by  .*:{copied}\n", own)[1] for own in (one, two)]
    assert offsets[0] != offsets[1]
    assert re.search(rf"{copied}\t +__ slli\(low, low, BitsPerByte\);\n=> 0x", mixed)
    assert re.match(r"Breakpoint \d+ at 0x", on_label)
    assert f"{CTR} returned" in result


@slow
def test_a_line_of_the_macro_assembler_in_system_mode_where_every_address_differs(source, line_of):
    stub = "updateBytesCRC32"
    number = line_of("void MacroAssembler::update_byte_crc32(", "xorr(val, val, crc)", MACROS)
    lacking = "python from rvjdk_gdb import stubs as s; print([k.name for k in s.known if not s.chains_of(k)])"
    arguments = ["--backend", "system", "--stub", stub, "--line", f"macroAssembler_riscv.cpp:{number}"]
    stop, frames, without = answers(debug(*PATCHED, *arguments, commands=["bt", lacking]))
    assert f"{source / MACROS}:{number}\n  called from {source / GENERATOR}:" in stop
    assert f"{stub} () at {source / GENERATOR}:" in frames
    assert "no lines for" not in stop + without
    assert "'fake_stub" in without
    assert "'call_stub'" not in without


@slow
@pytest.mark.parametrize(
    ("place", "words"),
    [
        (f"{FILE}:1", "emitted no code on vcrypto; the nearest line that did is"),
        ("stubGenerator_x86_64.cpp:100", f"these did: .*{FILE}"),
        (FILE, "is not FILE:LINE"),
    ],
)
def test_a_line_without_code_is_refused(place, words):
    finished = rvjdk("debug", *PATCHED, "--batch", "--line", place)
    assert (finished.returncode, bool(re.search(words, finished.stderr))) == (2, True), finished.stderr


@slow
def test_a_gdb_of_the_users_own_stops_in_the_stub_and_not_in_a_generator_with_symbols(source, line_of, tmp_path):
    """The breakpoints come before the JVM, libjvm.so has its own lines, the path is odd, and the locale is C."""
    tree = tmp_path / "mÿ \"own\" 'tree'; $HOME"
    home = tree / "build/linux-riscv64/images/jdk"
    shutil.copytree(jdk.resolve("patched").home, home, ignore=shutil.ignore_patterns("rvjdk-build.json", "src.zip"))
    shutil.copytree(source / "src", tree / "src")
    objcopy = toolchain.objdump().with_name("riscv64-linux-gnu-objcopy")
    process.check([objcopy, f"--add-gnu-debuglink={line_tables.DEBUG_FILE}", "libjvm.so"], cwd=home / "lib/server")
    written = rvjdk("debug", "--jdk", home, "--cpu", "rv64gc", "--write-lines", tmp_path / "lines.json")
    assert written.returncode == 0, written.stderr
    (tmp_path / "jdk").symlink_to(home)

    number = line_of("address generate_call_stub", "__ enter()")
    absent = line_of("address generate_counterMode_AESCrypt", "__ mv(left, len)")
    target, profile = TargetSpec(str(home)).target(tmp_path, tmp_path), Catalog().cpu("rv64gc")
    with process.private_folder() as private:
        java = [home / "bin/java", *target.flags(profile), "-version"]
        commands = [
            f"set sysroot {target.machine.sysroot}",
            "set remotetimeout 120",
            "set exec-file-mismatch off",
            "set solib-search-path jdk/lib:jdk/lib/server",
            f"source {ROOT}/gdb-scripts/rvjdk-gdb.py",
            "rvjdk load-lines lines.json",
            f"break {FILE}:{absent}",
            f"break {FILE}:{number}",
            f"target remote {private}/socket",
            "continue",
            "info breakpoints",
        ]
        gdb, environment = session.gdb_command()
        gdb += ["--batch", "jdk/bin/java", *(f"-ex={command}" for command in commands)]
        with process.supervised([*target.machine.prefix(profile), "-g", private / "socket", *java]):
            wait_until((private / "socket").exists)
            text = process.check(gdb, cwd=tmp_path, env={"PATH": os.environ["PATH"], "LC_ALL": "C", **environment})
    assert "Exception" not in text, text
    assert f"line {absent} emitted no code on this CPU, so breakpoint 2 is in no stub" in text
    assert f"call_stub () at {tree / GENERATOR}:{number}\n{number}\t    __ enter();" in text
    assert f"emitted by  {tree / GENERATOR}:{number}" in text
    assert re.search(r"(?m)^3\.\d+ +n +0x\w+ in StubGenerator::generate_call_stub", text), text
