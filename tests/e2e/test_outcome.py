"""What a report comes to."""

import subprocess
import sys
import textwrap

from checks import Checked


def test_a_crypto_stub_that_rvjdk_does_not_know_leaves_a_check_of_all_crypto_incomplete(tmp_path):
    """An rvjdk that knows only Poly1305 stands to this JDK as today's will to a later one."""
    program = textwrap.dedent("""
        from rvjdk import cli
        from rvjdk.intrinsics import registry
        from rvjdk.suites.jtreg import groups
        registry._FAMILIES, groups.load = ("poly1305",), lambda names: []
        raise SystemExit(cli.main())
    """)
    arguments = ["check", "--fresh", "--cpu=rv64gc", "--suite=stubs", "--stub=crypto", "-j1", "--out", tmp_path]
    finished = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    report = Checked(finished.returncode, finished.stdout, tmp_path).report
    assert (finished.returncode, report["outcome"]) == (3, "incomplete"), finished.stdout
    assert {"mulAdd", "md5_implCompress"} <= set(report["profiles"]["rv64gc"]["unchecked"])
