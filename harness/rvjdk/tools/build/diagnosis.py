"""From a failed build's log to one line: the user's file and line, or else the host's fault."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from rvjdk.base.errors import BadInput, HarnessError, RvjdkError
from rvjdk.tools.build import patches
from rvjdk.tools.build.tree import Tree
from rvjdk.tools.build.workspace import StepFailed

_HOST_FAULT = re.compile(r"No space left on device|Killed signal terminated.*|Cannot allocate memory|out of memory")
_AT_A_LINE = re.compile(
    # gcc, the assembler and javac; adlc; make.
    r"^(?:\[\w+\] )?(?P<file>[^\s:(]+)"
    r"(?::(?P<line>\d+)(?::\d+)?: (?P<text>(?:(?:fatal )?[Ee]rror:|\*\*\* (?!\[)).*)"
    r"|\((?P<ad_line>\d+)\) (?P<ad_text>\w* ?Error.*))",
    re.M,
)
_FROM_THE_LINKER = re.compile(r"(?:([\w.]+):\S* )?((?:undefined reference to|multiple definition of) [^;\n]*)")
# Where gcc says that the line it blames was reached from.
_CALLED_FROM = re.compile(r"^([^\s:]+):(\d+):\d+: +(?:note: in expansion of macro|required from here)", re.M)


class CompileError(BadInput):
    """A compiler or the linker refused the source, so another try would fail too."""


def explain(failure: StepFailed, tree: Tree, applied: Sequence[patches.Patch], copy: Path) -> RvjdkError:
    """`copy` is the folder in which `tree` was compiled."""
    output = failure.finished.output.replace(f"{copy}/", "")
    see = f"(log: {failure.log})"
    if found := _HOST_FAULT.search(output):
        return HarnessError(f"the host could not finish the build: {found[0]} {see}")
    if found := _AT_A_LINE.search(output):
        file, line, text = _read_match(found, copy)
        message = f"{_place(tree, applied, file, line)}: {text}"
        following = _AT_A_LINE.search(output, found.end())
        callers = _CALLED_FROM.findall(output[: following.start() if following else None], found.end())
        if callers:
            message += f", reached from {_place(tree, applied, callers[-1][0], int(callers[-1][1]))}"
        in_toolchain = Path(file).is_absolute() and not callers
        if in_toolchain:
            return HarnessError(f"{message} {see}")
        return CompileError(f"{message} {see}")
    if found := _FROM_THE_LINKER.search(output):
        return CompileError(f"{found[1] or 'linking'}: {found[2]} {see}")
    if reasons := re.findall(r"^configure: error: (.*)", output, re.M):
        return HarnessError(f"configure failed: {reasons[0]} {see}")
    steps = re.findall(r"\*\*\* (.*)", output)
    reason = steps[0] if steps else failure.finished.last_lines()
    return HarnessError(f"the build {failure.finished.describe()}: {reason} {see}")


def is_hosts_fault(output: str) -> bool:
    return bool(_HOST_FAULT.search(output))


def find_line(output: str, copy: Path) -> tuple[str, int, str] | None:
    """The file, the line and the text of the first error in a build's log, unless the host is at fault."""
    found = _AT_A_LINE.search(output.replace(f"{copy}/", ""))
    return _read_match(found, copy) if found and not is_hosts_fault(output) else None


def _read_match(found: re.Match[str], copy: Path) -> tuple[str, int, str]:
    if found["ad_line"]:
        return *_in_ad_file(copy, found["file"], int(found["ad_line"])), found["ad_text"]
    return found["file"], int(found["line"]), found["text"]


def find_complaint(output: str) -> str:
    """configure's error. For some it says only "Cannot continue", and its last notices hold the cause."""
    errors = re.findall(r"(?m)^configure: error: (.*)", output)
    # The error goes to another stream, and may overtake them.
    lines = [line for line in output.splitlines() if not line.startswith(("configure: error: ", "configure exiting"))]
    if not errors:
        return " ".join(lines[-4:])
    notices = list(itertools.takewhile(lambda line: line.startswith("configure: "), reversed(lines)))
    return ". ".join([*(line.removeprefix("configure: ").removesuffix(".") for line in reversed(notices)), errors[0]])


def _place(tree: Tree, applied: Sequence[patches.Patch], file: str, line: int) -> str:
    """A line as the user knows it: in their own tree, or with the patch that added it."""
    if file in tree.patched:
        text = tree.patched[file].decode(errors="surrogateescape").split("\n")[line - 1 : line]
        origin = patches.origin(applied, file, line, text[0]) if text else None
        return f"{file}:{line} (from {origin})" if origin else f"{file}:{line}"
    return f"{tree.root / file}:{line}" if file in tree.hashes else f"{file}:{line}"


def _in_ad_file(copy: Path, file: str, line: int) -> tuple[str, int]:
    """adlc reads all .ad files joined into one, with #line marks."""
    if (copy / file).is_file():
        before = (copy / file).read_text(errors="replace").split("\n")[:line]
        for distance, text in enumerate(reversed(before)):
            if mark := re.match(r'#line (\d+) "(.*)"', text):
                return mark[2].removeprefix(f"{copy}/"), int(mark[1]) + distance - 1
    return file, line
