"""Prints requirements.lock from what is installed: first what rvjdk needs to build and run, then the rest."""

import importlib.metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def closure(name: str) -> set[str]:
    needs = map(Requirement, importlib.metadata.requires(name) or [])
    direct = [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return {str(canonicalize_name(name))}.union(*map(closure, direct))


if __name__ == "__main__":
    versions = {str(canonicalize_name(found.name)): found.version for found in importlib.metadata.distributions()}
    pinned = sorted(versions.keys() - {"rvjdk", "pip", "setuptools"})
    needed = closure("rvjdk") | closure("hatchling")
    for title, is_needed in (
        ("To build and run rvjdk. `make lock` writes this file.", True),
        ("For development", False),
    ):
        print(
            f"# {title}", *(f"{name}=={versions[name]}" for name in pinned if (name in needed) == is_needed), sep="\n"
        )
