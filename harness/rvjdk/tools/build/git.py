"""Running git without the user's configuration, and writing commits straight into a repository."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import process
from rvjdk.base.errors import HarnessError
from rvjdk.base.log import ignoring
from rvjdk.tools.build.tree import File

BRANCH = "master"
# A JDK's source is 70,000 files and half a gigabyte.
_SPEED = ("-c", "pack.compression=1", "-c", "checkout.workers=0")
# A repository's own settings may name a program for this, which git starts whenever it reads the index.
_NO_MONITOR = ("-c", "core.fsmonitor=")


@dataclass(frozen=True)
class Commit:
    message: str
    files: Iterable[tuple[str, File | None]]
    """What differs from the commit before. None removes a file."""
    tag: str | None = None


def program() -> Path:
    if not (found := shutil.which("git")):
        raise HarnessError("git is not on the PATH: install it")
    return Path(found).absolute()


def _command(*arguments: str | Path, objects: Path | None = None) -> process.Command:
    # With no HOME, git finds none of the user's files. GIT_DIR and its like could send it to another repository.
    settings = [f"PATH={os.environ.get('PATH', os.defpath)}", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"]
    # In a partial clone git would fetch each missing file by itself, into the user's repository.
    settings += ["GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="]
    # `git status` would write the index.
    settings.append("GIT_OPTIONAL_LOCKS=0")
    if objects:
        settings.append(f"GIT_OBJECT_DIRECTORY={objects}")
    return ["/usr/bin/env", "-i", *settings, program(), "--git-dir=.git", *_SPEED, *_NO_MONITOR, *arguments]


def _failure(action: str, finished: process.Finished) -> HarnessError:
    causes = re.findall(r"^(?:fatal|error): (.*)", finished.output, re.M)
    if "No space left on device" in finished.output:
        return HarnessError(f"git {action} failed: No space left on device")
    return HarnessError(f"git {action} {finished.describe()}: {causes[0] if causes else finished.last_lines()}")


def attempt(repository: Path, action: str, *arguments: str) -> process.Finished:
    return process.run(_command(action, *arguments), cwd=repository)


def run(repository: Path, action: str, *arguments: str) -> str:
    finished = attempt(repository, action, *arguments)
    if finished.status != 0:
        raise _failure(action, finished)
    return finished.output.strip()


def raw(repository: Path, action: str, *arguments: str, given: bytes = b"", objects: Path | None = None) -> bytes:
    """Its standard output alone, byte for byte. `objects` stands in for the repository's store of objects."""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with process.supervised(_command(action, *arguments, objects=objects), cwd=repository, **streams) as git:
        output, errors = git.communicate(given)
    if git.returncode != 0:
        raise _failure(action, process.Finished(git.returncode, os.fsdecode(errors), 0))
    return output


def init(repository: Path) -> None:
    run(repository, "init", "--template=")
    run(repository, "symbolic-ref", "HEAD", f"refs/heads/{BRANCH}")


def add_commits(repository: Path, commits: Iterable[Commit], date: int, parent: str | None = None) -> None:
    """Write the branch, leaving the index and the files alone. No hook, filter or ignore file has a say."""
    command = _command("fast-import", "--quiet", "--depth=0")
    # The log is in memory, so that it can tell of a full disk.
    with os.fdopen(os.memfd_create("output"), "w+b") as log:
        streams = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
        with process.supervised(command, cwd=repository, **streams) as git:
            assert git.stdin
            # When git stops reading, its own message says why.
            try:
                with ignoring(BrokenPipeError):
                    git.stdin.writelines(_import_stream(commits, date, parent))
            finally:
                with ignoring(BrokenPipeError):
                    git.stdin.close()
            git.wait()
        if git.returncode != 0:
            raise _failure("fast-import", process.Finished(git.returncode, process.tail(log), 0))


def _import_stream(commits: Iterable[Commit], date: int, parent: str | None) -> Iterator[bytes]:
    if parent:
        yield f"reset refs/heads/{BRANCH}\nfrom {parent}\n".encode()
    for commit in commits:
        yield f"commit refs/heads/{BRANCH}\ncommitter rvjdk <> {date} +0000\n".encode()
        yield _data(commit.message.encode(errors="replace"))
        for name, file in commit.files:
            if file:
                yield b"M %o inline %s\n" % (file.mode, _quoted(name))
                yield _data(file.content)
            else:
                yield b"D %s\n" % _quoted(name)
        if commit.tag:
            yield f"reset refs/tags/{commit.tag}\nfrom refs/heads/{BRANCH}\n".encode()


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)


def _quoted(name: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % ord(found[0]), os.fsencode(name))
