"""The upstream tests that the user adds to a review with --test."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AskedTest:
    name: str
    """As it was given to --test."""
    tests: tuple[str, ...]
    """The paths of the tests that it means, as jtreg writes them."""
    profiles: tuple[str, ...] = ()
    """The names of the CPUs on which the new JDK ran any of them."""
    not_run: tuple[str, ...] = ()
    """Those of `tests` that gave no verdict on any CPU. They make the review incomplete."""
