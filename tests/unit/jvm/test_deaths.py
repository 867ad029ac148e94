"""The symptoms of crashes, by which two builds are compared."""

import pytest

from rvjdk.jvm import deaths

SEGV = "#  SIGSEGV (0xb) at pc=0x{0:016x}, pid={0}, tid=2\n# "
CRASHES = {
    "jumps to address 0": "#  SIGSEGV (0xb) at pc=0x0000000000000000, pid={0}\n# J {0} c2 a.B.c()V",
    "crashes the JVM in libjvm.so": SEGV + "V  [libjvm.so+0x{0}]  f{0}+0x1",
    "crashes the JVM in a.B$C.run": SEGV + "J {0}% c2 a.B$C.run([BI)V java.base@26 (5 bytes) @ 0x{0} [0x{0}+0x1]",
    "crashes the JVM in a.B.<init>": SEGV + "j  a.B.<init>()V+{0}",
    "crashes the JVM in node.cpp": "#  Internal Error (/b{0}/node.cpp:{0}), pid=1\n#  fatal error: at {0}",
    "crashes the JVM: assert(is(x)) failed": "#  Internal Error (a.cpp:{0}), pid=1\n#  assert(is(x)) failed: {0}",
}


@pytest.mark.parametrize("number", [12, 3456])
@pytest.mark.parametrize("symptom", CRASHES)
def test_a_crash_is_known_by_its_place_whatever_the_build(tmp_path, symptom, number):
    report = f"{CRASHES[symptom].format(number)}\n---\nsiginfo: 11\nCommand Line: There is insufficient memory\n"
    (tmp_path / f"hs_err_pid{number}.log").write_text(report)
    assert deaths.crash_in(tmp_path).symptom == symptom
