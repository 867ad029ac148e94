"""`rvjdk source` on the real JDK, and the example patch that was made with it."""

import shutil
import subprocess
import sys

import pytest

from paths import DATA, ROOT
from rvjdk.suites.jtreg.sources import given_root
from rvjdk.tools import toolchain
from rvjdk.tools.build import Request, builder, patches, tree

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("one-build-folder")]

RVJDK = [sys.executable, "-m", "rvjdk"]
EXAMPLE = ROOT / "examples/own_intrinsic.patch"


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_real_source_is_what_build_jdk_builds(tmp_path):
    folder = tmp_path / "jdk"
    applied = Request(patches=(EXAMPLE,)).load_patches()
    try:
        assert output(*RVJDK, "source", folder, "--patch", EXAMPLE) == f"{folder}\n"
        assert output("git", "-C", folder, "status", "--porcelain", "--ignored") == ""
        assert int(output("git", "-C", folder, "rev-list", "--count", "HEAD")) == 1 + len(applied)
        assert given_root(folder) == folder.resolve() / "test"
        written = tree.scan(folder).hashes
        assert written == patches.apply(builder.stock_source(), applied).hashes
        applied[-1] = patches.Patch(EXAMPLE, output("git", "-C", folder, "diff", "series").encode())
        assert written == patches.apply(builder.stock_source(), applied).hashes
    finally:
        # pytest would keep a gigabyte for each of its last three runs.
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module")
def run_mismatch(tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    exports = "--add-exports=java.base/jdk.internal.util=ALL-UNNAMED"
    source = DATA / "programs/Mismatch.java"
    output(toolchain.host_jdk() / "bin/javac", "-Xlint:all", "-Werror", exports, "-d", classes, source)
    home = output(*RVJDK, "build-jdk", "--patch", EXAMPLE).strip()
    flags = [exports, "-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Mismatch::call"]
    return lambda cpu: output(*RVJDK, "java", "--jdk", home, "--cpu", cpu, "--", *flags, "-cp", classes, "Mismatch")


@pytest.mark.parametrize(
    ("cpu", "code"),
    [
        ("v128-ones", "the stub"),
        ("rv64gcv,vlen=256,fill=ones,half_vl=on", "the stub"),
        ("v1024-ones", "the stub"),
        ("rv64gc", "Java"),
    ],
)
def test_c2_calls_the_example_stub_and_it_is_right(run_mismatch, cpu, code):
    assert run_mismatch(cpu) == f"right, in {code}\n"
