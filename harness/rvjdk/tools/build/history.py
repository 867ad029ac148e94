"""A user's git tree, only ever read: its commits, and the source that each of them holds."""

import functools
import hashlib
import io
import os
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput
from rvjdk.tools.build import builder, git, partial_clone, tree
from rvjdk.tools.build.tree import Tree


@dataclass(frozen=True)
class Revision:
    """A commit, as a reader is told of it. The texts are printable, but others may have written them."""

    commit: str
    """The full id."""
    subject: str
    branch: str = ""
    """For a base, the branch that the work left. Empty for a detached HEAD, or a base that was given as a commit."""
    has_edits: bool = False
    """Whether the files that a build reads differ from the commit's."""


class History:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise BadInput(f"--source {folder}: no such folder")
        if git.attempt(folder, "rev-parse").status != 0:
            raise BadInput(f"{folder} is not the top of a git tree, so it has no commits; `rvjdk source DIR` makes one")
        self.folder = folder
        # The id that git would give a file, by the file's hash in a `Tree`.
        self._blobs: dict[str, str] = {}

    def commit(self, revision: str, option: str) -> str:
        """The full id. `option` is the one through which the user named it."""
        if not (found := self.find(revision)):
            advice = ", which is a shallow clone: fetch it" if self.path("shallow").exists() else ""
            raise BadInput(f"{option} {revision!r} is no commit of {self.folder}{advice}")
        return found

    def find(self, revision: str) -> str | None:
        wanted = ["--verify", "--quiet", "--end-of-options", f"{revision.strip()}^{{commit}}"]
        finished = git.attempt(self.folder, "rev-parse", *wanted)
        found = "".join(finished.output.split()[-1:])
        return found if finished.status == 0 and found.isalnum() else None

    def upstream(self, revision: str, option: str) -> str:
        """The commit that the branch is compared with: `master`, or that of `master...HEAD` or `master..HEAD`."""
        ends = re.fullmatch(r"(.+?)\.{2,3}(.*)", revision.strip())
        if not ends or self.find(revision):
            return self.commit(revision, option)
        if self.commit(ends[2] or "HEAD", option) != self.find("HEAD"):
            raise BadInput(f"{option} {revision!r} must end at HEAD: check out {ends[2]!r} to review it")
        return self.commit(ends[1], option)

    def fork_point(self, upstream: str, option: str) -> str:
        """The merge base of `upstream` and the working tree, which also holds a merge that is not committed yet."""
        return self.merge_bases(upstream, self.heads(), f"{option} and HEAD")[0]

    def heads(self) -> list[str]:
        return [commit for commit in map(self.find, ("HEAD", "MERGE_HEAD")) if commit]

    def common_ancestors(self, commit: str, others: list[str]) -> list[str]:
        """The best ones, if there are any."""
        finished = git.attempt(self.folder, "merge-base", "--all", commit, *others)
        return re.findall(r"(?m)^[0-9a-f]{40,64}$", finished.output) if finished.status == 0 else []

    def merge_bases(self, commit: str, others: list[str], named: str) -> list[str]:
        """At least one. `named` says what the user called the commits."""
        if not (found := self.common_ancestors(commit, others)):
            advice = ", which is a shallow clone: fetch more of its history" if self.path("shallow").exists() else ""
            raise BadInput(f"{named} have no common ancestor in {self.folder}{advice}")
        return found

    def title(self, commit: str) -> str:
        options = ["--max-count=1", "--no-show-signature", "--encoding=UTF-8", "--abbrev=10", "--format=%h %s"]
        line = git.raw(self.folder, "log", *options, commit, "--")
        return ui.printable(line.decode(errors="replace").strip())

    def revision(self, commit: str, branch: str = "", *, has_edits: bool = False) -> Revision:
        return Revision(commit, self.title(commit).partition(" ")[2], ui.printable(branch), has_edits)

    def head(self) -> Revision | None:
        """None before the first commit."""
        commit = self.find("HEAD")
        return self.revision(commit, self.branch_named("HEAD"), has_edits=self._has_edits()) if commit else None

    def branch_named(self, revision: str) -> str:
        """Such as `master` or `origin/master`. Empty if `revision` is no branch."""
        options = ["--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision.strip()]
        found = re.search(r"(?m)^refs/(?:heads|remotes)/(.+)$", git.attempt(self.folder, "rev-parse", *options).output)
        return found[1] if found else ""

    def _has_edits(self) -> bool:
        options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *tree.BUILT_FROM]
        entries = os.fsdecode(git.raw(self.folder, "status", *options)).split("\0")[:-1]
        return any(not tree.is_litter(entry[3:]) for entry in entries)

    def find_edited(self, commit: str, files: Sequence[Path]) -> list[Path]:
        """Those of these files in the tree that the commit lacks, or has with other contents."""
        names = {str(file.relative_to(self.folder)): file for file in files if file.is_relative_to(self.folder)}
        tops = sorted({name.partition("/")[0] for name in names})
        lines = self._read("ls-tree", "-rz", commit, "--", *tops).split(b"\0")[:-1] if tops else []
        entries = (os.fsdecode(line).replace("\t", " ", 1).split(" ", 3) for line in lines)
        blobs = {name: blob for _, _, blob, name in entries}
        return [file for name, file in names.items() if _blob_id(file.read_bytes(), commit) != blobs.get(name)]

    def is_ancestor(self, older: str, newer: str) -> bool:
        return git.attempt(self.folder, "merge-base", "--is-ancestor", older, newer).status == 0

    def path(self, name: str) -> Path:
        """Of a file of git's own, also in a linked work tree."""
        return self.folder / git.run(self.folder, "rev-parse", "--git-path", name)

    def working_tree(self) -> Tree:
        return builder.scan(self.folder)

    def tree_at(self, commit: str, working: Tree) -> Tree:
        """Only the files that differ from `working` come out of git. The index, which may be stale, has no say."""
        blobs: dict[str, str] = {}
        links = []
        if self._partial:
            self._partial.fetch_trees(commit)
        for line in self._read("ls-tree", "-rz", commit, "--", *tree.BUILT_FROM).split(b"\0")[:-1]:
            mode, _, blob, name = os.fsdecode(line).replace("\t", " ", 1).split(" ", 3)
            if not stat.S_ISREG(int(mode, 8)):
                links.append(f"{name}/")
            elif not tree.is_litter(name):
                blobs[name] = blob
        if tree.VERSION_FILE not in blobs:
            raise BadInput(f"the commit {self.title(commit)} is no OpenJDK tree: it has no {tree.VERSION_FILE}")
        differing = {name: blob for name, blob in blobs.items() if not self._holds(working, name, blob)}
        if self._partial:
            self._partial.fetch_files(commit, differing.values())
        # What a link or a submodule leads to stays as it is now.
        added = [name for name in working.hashes if name not in blobs and not f"{name}/".startswith(tuple(links))]
        changed = working.changed({**dict.fromkeys(added), **self._contents(differing)})
        return Tree(changed.root, dict(sorted(changed.hashes.items())), changed.patched)

    @functools.cached_property
    def _partial(self) -> partial_clone.PartialClone | None:
        remotes = partial_clone.find_remotes(self.folder)
        return partial_clone.PartialClone(self.folder, self.path("objects"), remotes) if remotes else None

    def _read(self, action: str, *arguments: str, given: bytes = b"") -> bytes:
        objects = self._partial.objects if self._partial else None
        return git.raw(self.folder, action, *arguments, given=given, objects=objects)

    def _holds(self, working: Tree, name: str, blob: str) -> bool:
        if name not in working.hashes:
            return False
        if working.hashes[name] not in self._blobs:
            self._blobs[working.hashes[name]] = _blob_id(working.read(name), blob)
        return self._blobs[working.hashes[name]] == blob

    def _contents(self, blobs: dict[str, str]) -> dict[str, bytes]:
        asked = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        stream, contents = io.BytesIO(self._read("cat-file", "--batch", given=asked)), {}
        for name in blobs:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise BadInput(f"the git tree at {self.folder} lacks an older version of {name}: fetch its history")
            contents[name] = stream.read(int(size) + 1)[:-1]
        return contents


def _blob_id(content: bytes, sample: str) -> str:
    """`sample` is any id of the same repository."""
    algorithm = "sha1" if len(sample) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content)).hexdigest()
