"""What lets rvjdk do without a whole JDK: its own JNI headers, and javac on a JRE."""

import re
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from rvjdk.base import process
from rvjdk.base.resources import GUEST
from rvjdk.intrinsics.kit import caller
from rvjdk.jvm import guestcode
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.debian import launchers, parts

OWN = (toolchain.HEADERS / "jni.h").read_text() + (toolchain.HEADERS / "jvmti.h").read_text()


def data(source: str, folder: Path, *options: str) -> bytes:
    (folder / "facts.c").write_text(f"#include <stddef.h>\n#include <jvmti.h>\n{source}")
    process.check([*toolchain.cross_gcc(), *options, "-c", "facts.c"], cwd=folder)
    with (folder / "facts.o").open("rb") as stream:
        return ELFFile(stream).get_section_by_name(".data").data()


def test_the_own_headers_agree_with_the_jdks(tmp_path):
    facts = [*re.findall(r"\b(J[A-Z_0-9]+) = ", OWN), "sizeof(jvmtiCapabilities)", "sizeof(jvalue)"]
    facts += [f"sizeof({name}) * 2 + (({name})-1 < 0)" for name in ("jboolean", "jbyte", "jchar", "jshort", "jint")]
    facts += ["sizeof(jlong)", "sizeof(jvmtiAddrLocationMap)", "sizeof(JavaVMOption)", "sizeof(JavaVMInitArgs)"]
    facts += ["offsetof(JavaVMInitArgs, nOptions)", "offsetof(JavaVMInitArgs, options)"]
    functions = {
        "JNIEnv": re.findall(r"  JNI_FUNCTION\(\d+, ([^,]+), (\w+)(.*)\);", OWN),
        "JavaVM": re.findall(r"  TABLE_SLOT\(\d+, ([^,]+), (\w+), JavaVM \*(.*)\);", OWN),
        "jvmtiEnv": [("jvmtiError", *found) for found in re.findall(r"  JVMTI_FUNCTION\(\d+, (\w+)(.*)\);", OWN)],
    }
    members = [
        (f"typeof(*({owner})0)", name, f"{result} (*)({owner} *{rest})")
        for owner, found in functions.items()
        for result, name, rest in found
    ]
    members += [
        ("jvmtiEventCallbacks", name, f"void (*){rest}") for name, rest in re.findall(r"\(\*([A-Z]\w+)\)(.*);", OWN)
    ]
    assert len(members) > 60
    for table, name, kind in members:
        facts += [f"offsetof({table}, {name})", f"__builtin_types_compatible_p(typeof((({table} *)0)->{name}), {kind})"]
    source = f"long facts[] = {{{', '.join(facts)}}};\n"
    source += "".join(f"jvmtiCapabilities {name} = {{.{name} = 1}};\n" for name in re.findall(r"can_\w+", OWN))
    (tmp_path / "own").mkdir(), (tmp_path / "real").mkdir()
    include = toolchain.java_home_in(parts.fetch("jdk", int(jdk.DEFAULT)).root) / "include"
    assert data(source, tmp_path / "own") == data(source, tmp_path / "real", f"-I{include}", f"-I{include}/linux")


def test_a_launcher_gives_the_jvm_and_the_tool_their_own_arguments(tmp_path):
    home = tmp_path / "it's here/usr/lib/jvm/java"
    (home / "bin").mkdir(parents=True), (home / "release").touch()
    (home / "bin/java").write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    (home / "bin/java").chmod(0o755)
    launchers.write(tmp_path / "it's here", tmp_path / "it's here", {"tool": "module/Main"})
    given = process.check([home / "bin/tool", "a b", "-J-Dx=1 2", "", "-J-Xint", "*"]).splitlines()
    assert given[2:] == ["-Dx=1 2", "-Xint", "-m", "module/Main", "a b", "", "*"]


@pytest.mark.slow
def test_the_guest_classes_use_only_what_the_oldest_jdk_has(tmp_path):
    """They are compiled against the host's class library, since a JRE has no --release."""
    built, javac = guestcode.classes(), toolchain.host_jdk_of(toolchain.host_release()) / "bin/javac"
    sources = [*(GUEST / "java").rglob("*.java"), *caller.SOURCES, *built.glob("*.java")]
    process.check([javac, "--release", str(jdk.OLDEST_RELEASE), "-XDstringConcat=inline", "-d", tmp_path, *sources])
    for file in tmp_path.rglob("*.class"):
        assert file.read_bytes() == (built / file.relative_to(tmp_path)).read_bytes(), file.name
