"""jtreg's own groups, as a suite's TEST.groups defines them."""

import re
from pathlib import Path

from rvjdk.base import userfiles
from rvjdk.base.errors import BadInput
from rvjdk.suites.jtreg import tree

_DEEPEST = 100


class SuiteGroups:
    """The groups of one suite. An entry is a path or a `:group`, and a `-` before it leaves that out."""

    def __init__(self, suite: Path) -> None:
        self.suite = suite
        self.entries: dict[str, list[str]] = {}
        self._files: dict[str, set[Path]] = {}
        for name in _properties(suite / "TEST.ROOT").get("groups", "").split():
            # An optional file is in brackets, and Debian's source lacks one that is not.
            if (file := suite / name.strip("[]")).is_file():
                for group, text in _properties(file).items():
                    self.entries.setdefault(group, []).extend(text.split())

    def files(self, group: str, within: tuple[str, ...] = ()) -> set[Path]:
        """The files that it covers, tests or not."""
        if group in within or len(within) > _DEEPEST:
            raise BadInput(f"{self.suite}: the group {group} includes itself, or is nested over {_DEEPEST} deep")
        if group not in self._files:
            included: set[Path] = set()
            excluded: set[Path] = set()
            for entry in self.entries.get(group, ()):
                side, name = (excluded, entry[1:]) if entry.startswith("-") else (included, entry)
                if name.startswith(":"):
                    side.update(self.files(name[1:], (*within, group)))
                else:
                    side.update(tree.sources_in(self.suite / name.strip("/")))
            self._files[group] = included - excluded
        return self._files[group]


def _properties(file: Path) -> dict[str, str]:
    text = userfiles.read_bytes(file).decode(errors="surrogateescape").replace("\r\n", "\n")
    settings = re.findall(r"(?m)^[ \t]*([^\s#!=:]+)[ \t]*[=:]?((?:.*\\\n)*.*)", text)
    return {key: value.replace("\\\n", " ") for key, value in settings}
