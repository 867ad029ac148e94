"""`git bisect` in a repository of rvjdk's own. It borrows the user's objects, and has no files checked out."""

import os
import re
import shutil
from pathlib import Path

from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.base.log import remove_tree
from rvjdk.bisect.marks import Mark
from rvjdk.tools.build import git
from rvjdk.tools.build.history import History

_ID = r"[0-9a-f]{40,64}"


def require_range(history: History, good: str, bad: str) -> None:
    """As in git, `good` may lie on another branch. The merge base is then tried first."""
    if bad in history.merge_bases(good, [bad], "--good and --bad"):
        raise BadInput("--bad is --good or an ancestor of it, so no commit lies between them: are they swapped?")


class Bisection:
    """Either `next` is the commit to try, or `suspects` has the first bad one, among others if some were skipped."""

    def __init__(self, history: History, folder: Path, good: str, bad: str) -> None:
        self._history, self._folder = history, folder
        self._good: list[str] = []
        self._merge_bases = history.merge_bases(good, [bad], "--good and --bad")
        self._skipped_bases: list[str] = []
        self.next: str | None = None
        self.suspects: list[str] = []
        remove_tree(folder)
        folder.mkdir()
        git.run(folder, "init", "--template=", f"--object-format={'sha1' if len(bad) == 40 else 'sha256'}")
        (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(history.path("objects")) + b"\n")
        if history.path("shallow").exists():
            shutil.copy(history.path("shallow"), folder / ".git/shallow")
        git.run(folder, "update-ref", "HEAD", bad)
        self._tell("start", "--no-checkout", bad, good)

    def mark(self, mark: Mark) -> None:
        assert self.next is not None
        if self.next in self._merge_bases and mark == Mark.BAD:
            raise BadInput(
                f"the merge base of --good and --bad has the fault too ({self._history.title(self.next)}), "
                "so it was fixed on the way to --good: give a --good from before the merge base"
            )
        if self.next in self._merge_bases and mark == Mark.SKIP:
            self._skipped_bases.append(self.next)
        if mark == Mark.GOOD:
            self._good.append(self.next)
        self._tell(mark, self.next)
        if self.suspects:
            self.suspects += filter(self._may_have_the_fault, self._skipped_bases)

    def _may_have_the_fault(self, merge_base: str) -> bool:
        """git takes a skipped merge base for good. Only a good commit between it and --bad bears that out."""
        return not any(self._history.is_ancestor(merge_base, commit) for commit in self._good)

    def _tell(self, *words: str) -> None:
        finished = git.attempt(self._folder, "bisect", *words)
        self.suspects = re.findall(rf"(?m)^({_ID}) is the first \S+ commit", finished.output)
        if re.search(r"(?m)^There are only 'skip'ped commits left", finished.output):
            self.suspects = re.findall(rf"(?m)^{_ID}$", finished.output)
        if not self.suspects and finished.status != 0:
            raise HarnessError(f"git bisect {finished.describe()}: {finished.last_lines()}")
        self.next = None if self.suspects else git.run(self._folder, "rev-parse", "BISECT_HEAD")
