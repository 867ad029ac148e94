"""Real builds on top of the series. Each recompiles a file or two of the patched JDK."""

import json
import re
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from edits import write_patch
from rvjdk.base import cache, resources
from rvjdk.tools import jdk
from rvjdk.tools.build import Request, builder, patched_jdk, patches, tools, tree

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]

RVJDK = [sys.executable, "-m", "rvjdk"]
VM_VERSION = "src/hotspot/cpu/riscv/vm_version_riscv.cpp"
ANCHOR = "void VM_Version::initialize() {\n"


@pytest.fixture(scope="module")
def home() -> Path:
    return patched_jdk()


@pytest.fixture(scope="module")
def series(home: Path) -> tree.Tree:
    stock = tree.stock(builder.RELEASE, jdk.resolve(str(builder.RELEASE)).source_version)
    return patches.apply(stock, patches.series(resources.data_folder("jdk-patches")))


def inserting(code: str, series: tree.Tree, folder: Path, file: str = VM_VERSION, after: str = ANCHOR) -> Path:
    return write_patch(folder / "mine.patch", series, file, {after: f"{after}{code}\n"})


def announcing(series: tree.Tree, folder: Path) -> tuple[Path, str]:
    """A patch that no cache has seen, and what its JVM prints."""
    word = uuid.uuid4().hex
    return inserting(f'  tty->print_cr("{word}");', series, folder), word


def rvjdk(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*RVJDK, *map(str, arguments)], capture_output=True, text=True, check=False)


def version_banner(home: Path | str) -> str:
    finished = rvjdk("java", "--jdk", home, "--", "-Xshare:on", "-version")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


def test_an_unchanged_series_needs_no_tool_and_no_network(home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", "")
    finished = rvjdk("build-jdk")
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, f"{home}\n", "")


def test_the_patched_jdk_is_debians_with_a_new_vm(home: Path) -> None:
    assert re.search(r"Server VM \(build \S+-rvjdk, mixed mode, sharing\)", version_banner("patched"))
    assert jdk.resolve("patched").source_version == jdk.resolve(str(builder.RELEASE)).source_version
    assert json.loads((home / builder.RECORD).read_text())["test_root"] is None


def test_two_runs_share_one_build_of_one_file(home: Path, series: tree.Tree, tmp_path: Path) -> None:
    before = cache.key_of_files(home.glob("lib/server/*"))
    patch, word = announcing(series, tmp_path)
    command = [*RVJDK, "build-jdk", "--patch", str(patch)]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    (first, first_said), (second, second_said) = (run.communicate() for run in runs)
    assert first == second
    assert (first_said + second_said).count("Building HotSpot") == 1
    assert word in version_banner(first.strip())
    assert cache.key_of_files(home.glob("lib/server/*")) == before

    patch, word = announcing(series, tmp_path)
    assert word in version_banner(rvjdk("build-jdk", "--patch", patch).stdout.strip())
    log = (tools.area() / "work" / Request().workspace_name / "hotspot.log").read_text()
    assert re.findall(r"Compiling (\S+) \(for", log) == ["vm_version_riscv.cpp", "abstract_vm_version.cpp"]


@pytest.mark.parametrize(
    ("file", "after", "code"),
    [
        (VM_VERSION, ANCHOR, "  no_such_function();"),
        (
            "src/hotspot/cpu/riscv/riscv_b.ad",
            "// RISCV Bit-Manipulation Extension Architecture Description File\n",
            "nonsense here;",
        ),
    ],
    ids=["c++", "adl"],
)
def test_a_compile_error_gives_its_line_and_spares_the_last_jdk(
    home: Path, series: tree.Tree, tmp_path: Path, file: str, after: str, code: str
) -> None:
    patch = inserting(code, series, tmp_path, file, after)
    in_source = series.read(file).decode().partition(after)[0].count("\n") + 2
    in_patch = patch.read_text().splitlines().index(f"+{code}") + 1
    finished = rvjdk("build-jdk", "--patch", patch)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert f"rvjdk: {file}:{in_source} (from {patch}:{in_patch}): " in finished.stderr
    last_good = re.search(r"The last good JDK is still at (.*)", finished.stderr)
    assert last_good and "Server VM" in version_banner(last_good[1])


def test_a_compile_error_is_the_last_word_of_the_one_line_loop(series: tree.Tree, tmp_path: Path) -> None:
    patch = inserting("  no_such_function();", series, tmp_path)
    line = f'"$@" check --jdk "$("$@" build-jdk --patch {patch.name})"'
    # In a session of its own, as each terminal is.
    finished = subprocess.run(
        ["sh", "-c", line, "sh", *RVJDK], cwd=tmp_path, capture_output=True, text=True, start_new_session=True
    )
    assert finished.returncode == 2
    assert re.search(rf"{VM_VERSION}:\d+ .* error: .*no_such_function", finished.stderr.splitlines()[-1])


def test_a_build_that_was_killed_is_finished_by_the_next(series: tree.Tree, tmp_path: Path) -> None:
    patch, word = announcing(series, tmp_path)
    objects = tools.area() / "work" / Request().workspace_name / "jdk/build/riscv64/hotspot/variant-server/libjvm/objs"
    product = objects / "vm_version_riscv.o"
    with subprocess.Popen([*RVJDK, "build-jdk", "--patch", str(patch)], stdout=subprocess.DEVNULL) as run:
        while not (product.exists() and word.encode() in product.read_bytes()):
            assert run.poll() is None
            time.sleep(0.05)
        run.kill()
    # As if the kill had come a moment earlier, in the middle of the write.
    product.write_bytes(product.read_bytes()[:1000])
    assert word in version_banner(rvjdk("build-jdk", "--patch", patch).stdout.strip())


def test_a_jvm_that_cannot_start_is_still_handed_over(series: tree.Tree, tmp_path: Path) -> None:
    patch = inserting(f'  fatal("{uuid.uuid4().hex}");', series, tmp_path)
    finished = rvjdk("build-jdk", "--patch", patch)
    assert finished.returncode == 0
    assert "has no CDS archive" in finished.stderr
    assert not list(Path(finished.stdout.strip()).glob("lib/server/*.jsa"))
