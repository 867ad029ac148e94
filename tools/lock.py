"""Prints requirements.lock from what is installed: first what rvjdk needs to build and run, then the rest."""

import importlib.metadata
import tomllib
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def closure(requirements: Iterable[str]) -> set[str]:
    """The names of these and of all that they need. The installer follows no dependency by itself."""
    found = set()
    for need in map(Requirement, requirements):
        if not need.marker or need.marker.evaluate({"extra": ""}):
            found |= {str(canonicalize_name(need.name)), *closure(importlib.metadata.requires(need.name) or [])}
    return found


def lock() -> str:
    settings = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
    # hatchling asks for editables only when it makes an editable install.
    needed = closure([*settings["project"]["dependencies"], *settings["build-system"]["requires"], "editables"])
    sections = {
        "To build and run rvjdk. `make lock` writes this file.": needed,
        "For development": closure(settings["project"]["optional-dependencies"]["dev"]) - needed,
    }
    lines = []
    for title, names in sections.items():
        lines += [f"# {title}", *(f"{name}=={importlib.metadata.version(name)}" for name in sorted(names))]
    return "\n".join(lines)


if __name__ == "__main__":
    print(lock())
