"""Running rvjdk as a user does, and reading its report."""

import json
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

RVJDK = [sys.executable, "-m", "rvjdk"]


def rvjdk(*arguments, **options):
    return subprocess.run([*RVJDK, *map(str, arguments)], capture_output=True, text=True, **options)


@dataclass
class Checked:
    status: int
    text: str
    out: Path

    @property
    def report(self):
        return json.loads((self.out / "report.json").read_text())

    def results(self, routine=None, **fields):
        wanted = {"routine": routine, **fields} if routine else fields
        return [r for r in self.report["results"] if all(r[name] == value for name, value in wanted.items())]

    def verdicts(self, routine=None, **fields):
        """Such as {"pass"} or {"fail abi", "known abi"}."""
        return {" ".join(filter(None, [r["verdict"], r["kind"]])) for r in self.results(routine, **fields)}


def run_check(out, *arguments):
    finished = rvjdk("check", "--out", out, *arguments)
    assert "Traceback" not in finished.stderr, finished.stderr
    return Checked(finished.returncode, finished.stdout + finished.stderr, out)


def arguments_of(command):
    """The arguments of a `reproduce` command."""
    words = shlex.split(command)
    assert words[:2] == ["rvjdk", "check"]
    return words[2:]


def processes_naming(text):
    """The command lines of the running processes that hold `text`."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            command = (entry / "cmdline").read_bytes().decode(errors="replace").replace("\0", " ")
        except OSError:
            continue
        if text in command:
            found.append(command)
    return found
