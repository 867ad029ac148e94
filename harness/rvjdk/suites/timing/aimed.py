"""Groups of cases that are aimed at code which the timing suite's own short cases did not reach."""

from collections.abc import Iterator

from rvjdk.intrinsics.kit import secrets
from rvjdk.intrinsics.kit.case import Case
from rvjdk.jvm import headers
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import aim
from rvjdk.suites.context import Context
from rvjdk.suites.coverage import Coverage
from rvjdk.suites.stubs import layouts
from rvjdk.suites.stubs.execution import BatchRun

_MOST_BYTES_OF_STEPS = 48 << 20
"""For all aimed calls of a stub. guest/stepper.c has 64 MiB for each."""


def both_layouts(context: Context, profile: Profile) -> Iterator[tuple[Context, int]]:
    """This JVM's layout of headers and then the other, which aligns arrays differently. Each with its header's size."""
    for one in filter(None, [context, layouts.other_context(context, profile)]):
        yield one, headers.size(one.target, context.probe(profile).flags)


def find_groups(coverage: Coverage, stepped: BatchRun, seed: int, header: int) -> list[list[Case]]:
    """As many as the stepper can record, to judge by the `stepped` calls. The shortest come first."""
    if not (wanted := coverage.possible - coverage.assertions):
        return []
    lengths = (stepped.batch.case(number)[1].length for number in range(stepped.batch.count))
    longest, size = max(zip(lengths, (len(record.steps) for record in stepped.records), strict=True))
    groups, room = [], _MOST_BYTES_OF_STEPS
    for recipe in sorted(aim.find_recipes(coverage, wanted, seed, header), key=lambda recipe: recipe.length):
        room -= size * recipe.length // max(longest, 1)
        if room >= 0:
            groups.append(secrets.aimed_group(coverage.stub, recipe, seed))
    return groups
