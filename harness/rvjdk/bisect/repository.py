"""`git bisect` in a repository of rvjdk's own. It borrows the user's objects, and has no files checked out."""

import os
import re
import shutil
from pathlib import Path

from rvjdk.base.errors import HarnessError
from rvjdk.bisect.marks import Mark
from rvjdk.tools.build import git
from rvjdk.tools.build.history import History

_ID = r"[0-9a-f]{40,64}"


class Bisection:
    """Either `next` is the commit to try, or `suspects` has the first bad one, among others if some were skipped."""

    def __init__(self, history: History, folder: Path, good: str, bad: str) -> None:
        self._folder = folder
        self.next: str | None = None
        self.suspects: list[str] = []
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        git.run(folder, "init", "--template=", f"--object-format={'sha1' if len(bad) == 40 else 'sha256'}")
        (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(history.path("objects")) + b"\n")
        if history.path("shallow").exists():
            shutil.copy(history.path("shallow"), folder / ".git/shallow")
        git.run(folder, "update-ref", "HEAD", bad)
        self._tell("start", "--no-checkout", bad, good)

    def mark(self, mark: Mark) -> None:
        assert self.next is not None
        self._tell(mark, self.next)

    def _tell(self, *words: str) -> None:
        finished = git.attempt(self._folder, "bisect", *words)
        self.suspects = re.findall(rf"(?m)^({_ID}) is the first \S+ commit", finished.output)
        if "only 'skip'ped commits left" in finished.output:
            self.suspects = re.findall(rf"(?m)^{_ID}$", finished.output)
        if not self.suspects and finished.status != 0:
            raise HarnessError(f"git bisect {finished.describe()}: {finished.last_lines()}")
        self.next = None if self.suspects else git.run(self._folder, "rev-parse", "BISECT_HEAD")
