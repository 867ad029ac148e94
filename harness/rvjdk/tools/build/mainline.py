"""Where a branch left the upstream's main branch, from what the clone knows. Nothing is fetched."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rvjdk.base import ui
from rvjdk.base.errors import BadInput
from rvjdk.tools.build import git
from rvjdk.tools.build.history import History, Revision

_MAIN_BRANCHES = ("master", "main")
_OPENJDKS_URL = re.compile(r"(?i)(^|[/@])(github\.com[:/]+openjdk|git\.openjdk\.(org|java\.net))/")
# OpenJDK stabilises a release on such a branch.
_RELEASE_BRANCH = re.compile(r"jdk\d\d")
_CHECKOUT_TAGS = ("series", "stock")


@dataclass(frozen=True)
class Base:
    commit: str
    branch: str
    """Empty if it was not found through a branch."""
    why: str


def given_base(history: History, revision: str) -> Base:
    tip = history.upstream(revision, "--base")
    commit, name = history.fork_point(tip, "--base"), revision.strip()
    why = f"--base {ui.printable(name)}"
    if commit != tip:
        why = f"the merge base, since {why} has commits that your branch lacks"
    return Base(commit, "" if name in ("HEAD", "@") else history.branch_named(name), why)


def find_base(history: History, head: Revision | None) -> Base:
    """Where the clone leaves a doubt, the older commit: a review that misses a commit proves nothing of it."""
    if head is None:
        raise BadInput(f"{history.folder} has no commit yet, so there is no base: commit the source as it was")
    clone = _Clone(history, head)
    base = clone.of_pull_request() or clone.of_upstream()
    if base:
        return base
    base = clone.of_other_remotes() if clone.remotes else clone.without_remotes()
    is_on_main = base.branch and head.branch in ("", base.branch.rpartition("/")[2])
    if base.commit == head.commit and is_on_main and not head.has_edits:
        # A fork's main branch may hold the very commits that are to be reviewed.
        raise _unknown(f"HEAD is in {base.branch}, you have no edits, and no remote is known to be the upstream")
    return base


def _unknown(why: str) -> BadInput:
    return BadInput(f"cannot tell where your work starts, because {why}: give --base REV")


class _Clone:
    def __init__(self, history: History, head: Revision) -> None:
        self._history, self._head = history, head
        listing = os.fsdecode(git.raw(history.folder, "for-each-ref", "--format=%(refname) %(symref)"))
        # Each ref, with the one that it stands for, if any.
        self._refs = dict(line.split(" ") for line in listing.split("\n") if line)
        urls = git.attempt(history.folder, "config", "--get-regexp", r"^remote\..*\.url$").output
        self.remotes: dict[str, str] = dict(re.findall(r"(?m)^remote\.(\S+)\.url (.*)$", urls))
        self._upstreams = [
            name for name, url in self.remotes.items() if name == "upstream" or _OPENJDKS_URL.search(url)
        ]

    def of_pull_request(self) -> Base | None:
        """GitHub Actions checks out a pull request as a merge into its base."""
        merges = [ref for ref in self._refs if re.fullmatch(r"refs/remotes/pull/\d+/merge", ref)]
        if self._head.branch or self._head.commit not in map(self._history.find, merges):
            return None
        if not (parent := self._history.find("HEAD^")):
            raise BadInput("this shallow clone lacks the pull request's base: check it out with `fetch-depth: 2`")
        return Base(parent, "", "HEAD is a pull request's merge into it")

    def of_upstream(self) -> Base | None:
        refs = self._main_branches(self._upstreams)
        if not refs:
            return None
        for ref in self._refs:
            remote, _, branch = ref.removeprefix("refs/remotes/").rpartition("/")
            if remote in self._upstreams and _RELEASE_BRANCH.fullmatch(branch):
                refs.append(ref)
        base = self._nearest(refs)
        for other in self._fork_points([*self._main_branches(self.remotes), *self._local_main_branches()]):
            if self._lies_between(base, other):
                advice = f"if it is out of date, fetch it, or give --base {other.branch}"
                return replace(base, why=f"{base.why}; {advice}")
        return base

    def of_other_remotes(self) -> Base:
        remote_refs = self._main_branches(["origin"]) or self._main_branches(self.remotes)
        local_refs = self._local_main_branches()
        if not remote_refs and not local_refs:
            raise _unknown(f"{self._description()} has no master or main of {ui.listed(list(self.remotes))}")
        base = self._nearest(remote_refs or local_refs)
        # A fork's own main branch often lags behind the one that its owner pulls into.
        for local in self._fork_points(local_refs):
            if self._lies_between(base, local):
                base = local
        if self._upstreams:
            return replace(base, why=f"{base.why}; the main branch of {self._upstreams[0]} was never fetched")
        return base

    def without_remotes(self) -> Base:
        if refs := self._local_main_branches():
            return self._nearest(refs)
        # `rvjdk source` sets these tags.
        for tag in _CHECKOUT_TAGS:
            commit = self._history.find(f"refs/tags/{tag}")
            if commit and self._history.is_ancestor(commit, self._head.commit):
                return Base(commit, "", f"the tag `{tag}`, from which your work starts")
        if not self._head.has_edits:
            raise _unknown("you have no edits, and there is neither a remote nor a main branch beside this one")
        return Base(self._head.commit, "", "HEAD: with no upstream to go by, only the uncommitted edits are reviewed")

    def _main_branches(self, remotes: Iterable[str]) -> list[str]:
        found = []
        for remote in remotes:
            prefix = f"refs/remotes/{remote}/"
            usual = [prefix + name for name in _MAIN_BRANCHES if prefix + name in self._refs]
            default = self._refs.get(f"{prefix}HEAD")
            # In a clone of one branch, or of another clone, the remote's HEAD may be the work itself.
            if default in usual or (default and not usual and default != prefix + self._head.branch):
                found.append(default)
            else:
                found += usual
        return found

    def _local_main_branches(self) -> list[str]:
        if self._head.branch in _MAIN_BRANCHES:
            return []
        return [ref for ref in (f"refs/heads/{name}" for name in _MAIN_BRANCHES) if ref in self._refs]

    def _fork_points(self, refs: Sequence[str]) -> list[Base]:
        found = []
        for ref in refs:
            name = ui.printable(ref.split("/", 2)[2])
            for commit in self._history.common_ancestors(ref, self._history.heads())[:1]:
                why = f"where your branch left {name}"
                if commit == self._head.commit:
                    why = f"HEAD is in {name}, so only uncommitted edits are reviewed"
                found.append(Base(commit, name, why))
        return found

    def _nearest(self, refs: Sequence[str]) -> Base:
        found = self._fork_points(refs)
        if not found:
            raise _unknown(f"{self._description()} has no common ancestor of HEAD and {refs[0].split('/', 2)[2]}")
        nearest = found[0]
        for other in found[1:]:
            if other.commit != nearest.commit and self._history.is_ancestor(nearest.commit, other.commit):
                nearest = other
        return nearest

    def _lies_between(self, base: Base, other: Base) -> bool:
        """After `base`, and before HEAD."""
        is_at_an_end = other.commit in (base.commit, self._head.commit)
        return not is_at_an_end and self._history.is_ancestor(base.commit, other.commit)

    def _description(self) -> str:
        return "this shallow clone" if self._history.path("shallow").exists() else "this clone"
