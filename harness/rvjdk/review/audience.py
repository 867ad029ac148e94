"""Which CPUs a change of a stub's code reaches, in words."""

import functools
import itertools
import operator

from rvjdk.base.ui import all_listed
from rvjdk.check.auto.space import SETTINGS, Space, bits
from rvjdk.check.auto.survey import Survey
from rvjdk.review.scope import Tables


def describe_audience(base: Survey, head: Survey, tables: Tables, stub: str) -> str:
    """Such as "CPUs with Zvkned". Empty if the surveys cannot tell."""
    # Regions, each as the features that it has and those that it lacks.
    differing: list[tuple[int, int]] = []
    same: list[tuple[int, int]] = []
    for old, new in itertools.product(base.regions.get(stub, ()), head.regions.get(stub, ())):
        if not (old.on ^ new.on) & old.fixed & new.fixed:
            fixed, on = old.fixed | new.fixed, old.on | new.on
            differs = old.variant != new.variant or new.variant in tables.get(stub, ())
            (differing if differs else same).append((on, fixed & ~on))
    if not differing:
        return ""
    present, lacking = (functools.reduce(operator.and_, features) for features in zip(*differing, strict=True))
    # VLEN has two bits, and neither means anything alone.
    present, lacking = present & ~head.space.vlen, lacking & ~head.space.vlen
    is_all = all(on & lacking or off & present for on, off in same)
    words = " and ".join(_conditions(head.space, present, lacking))
    return " ".join(filter(None, ["all CPUs" if is_all else "some CPUs", words]))


def _conditions(space: Space, present: int, lacking: int) -> list[str]:
    having = space.titles(present & ~SETTINGS)
    having += [f"slow or trapping {space.titles(bit)[0]}" for bit in bits(present & SETTINGS)]
    having += [f"fast {space.titles(bit)[0]}" for bit in bits(lacking & SETTINGS)]
    without = " or ".join(space.titles(lacking & ~SETTINGS))
    return [f"{word} {names}" for word, names in (("with", all_listed(having)), ("without", without)) if names]
