import re

from checks import rvjdk
from paths import DATA
from rvjdk.base import process
from rvjdk.tools import toolchain


def test_a_child_and_a_grandchild_run_on_the_same_cpu_with_its_flags(tmp_path):
    classes = tmp_path / "my classes"
    source = DATA / "programs/Family.java"
    process.check([toolchain.host_jdk() / "bin/javac", "-Xlint:all", "-Werror", "-d", classes, source])
    cpu = "rv64gcv,vlen=512,misaligned_scalar=slow"
    finished = rvjdk("java", "--cpu", cpu, "--", "-Xint", "-XX:+PrintFlagsFinal", "-cp", classes, "Family", "0")
    assert re.findall("generation (.*)", finished.stdout) == ["0 unset", "1 set", "2 unset"], finished.stderr
    assert re.findall(r" MaxVectorSize += (\w+)", finished.stdout) == ["64"] * 3
    assert re.findall(r" AvoidUnalignedAccesses += (\w+).*command line", finished.stdout) == ["true"] * 3
    assert finished.returncode == 7
