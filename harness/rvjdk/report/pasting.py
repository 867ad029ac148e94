"""Commands for the reader to paste in the current folder, where a tree or rvjdk.toml may change what one means."""

import json
import shlex
from pathlib import Path

from rvjdk.base import workplace
from rvjdk.base.log import ignoring
from rvjdk.base.workplace import NO_DEFAULTS
from rvjdk.report.model import JdkUsed
from rvjdk.report.paths import short_path


def repeat_command(stored: str) -> str:
    """A result's `reproduce` names all that it needs, so it takes no defaults. In its tree it need not name that."""
    start = "rvjdk check "
    rest = stored.removeprefix(start)
    if rest == stored:
        return stored
    if top := workplace.tree_here():
        rest = rest.removeprefix(f"{shlex.join(['--source', str(top)])} ")
    if workplace.defaults_file() and NO_DEFAULTS not in rest.split():
        rest += f" {NO_DEFAULTS}"
    return start + rest


def case_arguments(case: str, jdk: JdkUsed) -> str:
    """`--case FILE`, and its JDK where the current folder would choose another."""
    words = ["--case", short_path(case)]
    top = workplace.tree_here()
    if workplace.defaults_file() or (top and str(top) != jdk.source):
        words += ["--source", short_path(jdk.source)] if jdk.source else ["--jdk", jdk.argument, *_jvm_arguments(case)]
    return shlex.join(words)


def _jvm_arguments(case: str) -> list[str]:
    """With --jdk, a case does not bring its own."""
    with ignoring(OSError, ValueError, KeyError, TypeError):
        return [f"--jvm-arg={argument}" for argument in json.loads(Path(case).read_bytes())["jvm_args"]]
    return []
