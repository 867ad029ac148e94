"""The objects that a clone made with `--filter` lacks. They are fetched together, into the cache and not the clone."""

import os
import re
import subprocess
from collections.abc import Collection
from pathlib import Path

from rvjdk.base import cache, process, ui
from rvjdk.base.errors import BadInput
from rvjdk.tools.build import git, tools

# What git itself runs for a missing object, less all that would write to the repository.
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "-c", "fetch.writeCommitGraph=false"),
    *("-c", "maintenance.auto=false", "-c", "gc.auto=0"),
    *("fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--recurse-submodules=no"),
    *("--filter=blob:none", "--stdin"),
)
# In a hook, these name another repository.
_PLACES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_ALTERNATE_OBJECT_DIRECTORIES")


class PartialClone:
    """`objects` is a store in the cache that has what was fetched, and borrows all that the clone has."""

    def __init__(self, folder: Path, own_objects: Path, remotes: list[str]) -> None:
        self._folder, self._remotes = folder, remotes
        self.objects = tools.area() / "git-objects" / cache.key_of(str(own_objects))
        for name in ("info", "pack"):
            (self.objects / name).mkdir(parents=True, exist_ok=True)
        cache.write_atomically(self.objects / "info/alternates", os.fsencode(own_objects) + b"\n")

    def fetch_trees(self, commit: str) -> None:
        """A clone made with `--filter=tree:0` lacks even the lists of files."""
        self._fetch(commit, self._missing(commit, "--filter=blob:none"))

    def fetch_files(self, commit: str, blobs: Collection[str]) -> None:
        self._fetch(commit, self._missing(commit).intersection(blobs))

    def _missing(self, commit: str, *options: str) -> set[str]:
        arguments = ["--objects", "--no-walk", "--quiet", "--missing=print", *options, commit, "--"]
        listing = git.raw(self._folder, "rev-list", *arguments, objects=self.objects)
        return set(re.findall(r"(?m)^\?(\w+)", os.fsdecode(listing)))

    def _fetch(self, commit: str, wanted: Collection[str]) -> None:
        if not wanted:
            return
        ui.notice(f"Fetching {ui.counted(len(wanted), 'object')} that this partial clone lacks ...")
        # The user's own settings, and their terminal: the remote may need a proxy, a key or a password.
        settings = {name: value for name, value in os.environ.items() if name not in _PLACES}
        settings["GIT_OBJECT_DIRECTORY"] = str(self.objects)
        asked, complaint = "".join(f"{name}\n" for name in wanted).encode(), ""
        for remote in self._remotes:
            command = [str(git.program()), *_FETCH, "--", remote]
            process.log_command(command)
            fetch = subprocess.run(command, cwd=self._folder, env=settings, input=asked, capture_output=True)
            if fetch.returncode == 0:
                return
            complaint = process.Finished(fetch.returncode, os.fsdecode(fetch.stderr), 0).last_lines(5)
        raise BadInput(
            f"{self._folder} is a partial clone that lacks files of the commit {commit[:10]}, and git cannot fetch "
            f"them from {ui.listed(self._remotes)}: {ui.printable(complaint)}"
        )


def find_remotes(folder: Path) -> list[str]:
    """Those that have promised to send missing objects. A full clone has none."""
    promised = git.attempt(folder, "config", "--bool", "--get-regexp", r"^remote\..*\.promisor$").output
    named = git.attempt(folder, "config", "--get-regexp", r"^extensions\.partialclone$").output
    remotes = re.findall(r"(?m)^remote\.(.*)\.promisor true$", promised)
    remotes += re.findall(r"(?m)^extensions\.partialclone (.*)", named)
    return list(dict.fromkeys(remotes))
