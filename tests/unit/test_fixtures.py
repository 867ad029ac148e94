"""The marker of the pytest fixture."""

import subprocess
import sys


def test_a_marker_without_cpus_is_an_error(tmp_path):
    markers = ["()", "([])", '(cpus="zvkn")', '("")']
    for number, arguments in enumerate(markers):
        text = f"import pytest\n@pytest.mark.rvjdk_cpus{arguments}\ndef test_it(rvjdk_profile): pass\n"
        (tmp_path / f"test_{number}.py").write_text(text)
    finished = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert f"{len(markers)} errors" in finished.stdout, finished.stdout
    assert "rvjdk_cpus needs the names of CPUs" in finished.stdout
