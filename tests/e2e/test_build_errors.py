"""What `rvjdk build-jdk` says about unfit boot JDKs, and about real compilers' errors."""

from pathlib import Path

import pytest

from rvjdk.base import process
from rvjdk.base.errors import BadInput, HarnessError, RvjdkError
from rvjdk.tools import jdk, toolchain
from rvjdk.tools.build import diagnosis, patches, tree
from rvjdk.tools.build.workspace import StepFailed
from sourcetrees import outline, refusal, source_with

STUBS = "src/hotspot/stubs.c"


def failure_of(
    command: process.Command, sources: tree.Tree, applied: list[patches.Patch], tmp_path: Path
) -> RvjdkError:
    mirror = tree.Mirror(tmp_path / "copy")
    mirror.update(sources)
    finished = process.run(command, cwd=mirror.folder)
    assert finished.status != 0
    return diagnosis.explain(StepFailed(finished, Path("make.log")), sources, applied, mirror.folder)


def test_unfit_boot_jdks(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    source = outline(tmp_path, 31, "30 31")
    said = refusal(capfd, "--source", source, "--boot-jdk", toolchain.host_jdk())
    assert "is JDK 25, but this source needs JDK 30 or 31" in said
    assert "must run on this host" in refusal(capfd, "--source", source, "--boot-jdk", jdk.default().home)


def test_a_compile_error_is_traced_to_the_line_of_the_patch(tmp_path: Path) -> None:
    stock = source_with(tmp_path / "stock", {STUBS: "int f(void) {\n  return 0;\n}\n"})
    header = f"--- a/{STUBS}\n+++ b/{STUBS}\n"
    applied = [
        patches.Patch(Path("bad.patch"), f"Why.\n{header}@@ -1,0 +2,2 @@\n+  int x;\n+  x = typo;\n".encode()),
        patches.Patch(Path("later.patch"), f"{header}@@ -1,0 +2 @@\n+  int y;\n".encode()),
    ]
    command = [*toolchain.cross_gcc(), "-c", STUBS]
    error = failure_of(command, patches.apply(stock, applied), applied, tmp_path)
    assert isinstance(error, BadInput)
    assert str(error).startswith(f"{STUBS}:4 (from bad.patch:6): error: ")
    assert "typo" in str(error)


def test_an_error_inside_a_macro_names_its_use_in_the_users_tree(tmp_path: Path) -> None:
    text = '#include "asm.h"\nint f(void) {\n  return EMIT(1);\n}\n'
    own = source_with(tmp_path / "my tree", {STUBS: text, "src/hotspot/asm.h": "#define EMIT(x) x + masm\n"})
    error = str(failure_of([*toolchain.cross_gcc(), "-c", STUBS], own, [], tmp_path))
    assert error.startswith(f"{own.root}/src/hotspot/asm.h:1: error: ")
    assert f"reached from {own.root / STUBS}:3" in error


def test_a_link_error(tmp_path: Path) -> None:
    own = source_with(tmp_path / "tree", {STUBS: "int missing(void);\nint main(void) { return missing(); }\n"})
    error = failure_of([*toolchain.cross_gcc(), STUBS], own, [], tmp_path)
    assert isinstance(error, BadInput)
    assert str(error).startswith("stubs.c: undefined reference to `missing'")


def test_a_java_error(tmp_path: Path) -> None:
    own = source_with(tmp_path / "tree", {"src/A.java": "class A {\n  int x = y;\n}\n"})
    error = failure_of([toolchain.host_jdk() / "bin/javac", tmp_path / "copy/src/A.java"], own, [], tmp_path)
    assert str(error).startswith(f"{own.root}/src/A.java:2: error: cannot find symbol")


def test_a_makefile_error_is_the_users_and_a_failed_tool_is_not(tmp_path: Path) -> None:
    own = source_with(tmp_path / "tree", {"Makefile": "all:\n\texit 1\n", "make/Bad.gmk": "\nnonsense\n"})
    error = failure_of(["make", "-f", "make/Bad.gmk"], own, [], tmp_path)
    assert str(error).startswith(f"{own.root}/make/Bad.gmk:2: *** missing separator")
    assert isinstance(failure_of(["make"], own, [], tmp_path), HarnessError)


def test_a_full_disk_is_not_blamed_on_the_source(tmp_path: Path) -> None:
    own = source_with(tmp_path / "tree", {STUBS: "int x = 1;\n"})
    script = ["sh", "-c", '"$@" > /dev/full', "sh", *toolchain.cross_gcc(), "-S", "-o", "-", STUBS]
    error = failure_of(script, own, [], tmp_path)
    assert isinstance(error, HarnessError)
    assert "No space left on device" in str(error)
