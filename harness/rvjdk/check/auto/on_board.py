"""The `auto` matrix of a board: each other variant of a stub that flags can bring about on its CPU."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rvjdk.base import ui
from rvjdk.check.auto import cover, questions
from rvjdk.check.auto.choice import Choice, Selections
from rvjdk.check.auto.cover import LEAST_CPU, Need
from rvjdk.check.auto.space import SETTINGS, Space
from rvjdk.check.auto.survey import Survey
from rvjdk.intrinsics import registry
from rvjdk.jvm.target import known_flags
from rvjdk.machines.board.description import Board
from rvjdk.request import Request
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import SUITES, has_trait


def choose_profiles(request: Request, context: Context, board: Board) -> Choice:
    """Besides the board's own. QEMU makes the survey, since that takes many starts, and each pick is probed again."""
    stubs = [stub for stub in request.chosen_stubs if not registry.is_library(stub)]
    known = known_flags(context.target)
    with (
        ui.progress("Asking the JDK what its stubs depend on"),
        questions.open_questions(request, context, stubs) as ask,
    ):
        survey = Survey(Space(known), stubs, ask)
    space, own = survey.space, survey.space.point(board.profile) | survey.space.flagless
    given = set(_variants(survey, own))
    unsurveyed = board.profile.extensions - space.profile(space.everything).extensions
    offers: dict[Profile, frozenset[Need]] = {}
    for point in _reachable(survey, own):
        wanted = space.profile(point)
        profile = board.nearest(replace(wanted, extensions=wanted.extensions | unsurveyed), known)
        # Flags may not reach the point, as where the board traps.
        offers[profile] = frozenset(_variants(survey, space.point(profile) | space.flagless)) - given
    selections: Selections = {}
    left = frozenset[Need]().union(*offers.values())
    total = len(given | left)
    for profile in sorted(cover.fewest(offers), key=lambda profile: -len(profile.extensions)):
        tested, left = sorted({need.stub for need in offers[profile] & left}), left - offers[profile]
        named = _named(board, profile, tested)
        selections[named] = set(_tests(tested, {need.stub for need in given}))
        given |= offers[profile]
    summary = (
        f"The board can run {ui.counted(total, 'variant')} of {ui.counted(len({n.stub for n in given}), 'stub')}: "
        f"on its own CPU, and with {ui.counted(len(selections), 'other set')} of flags"
    )
    return Choice(selections, {}, summary, [], {}, [], survey.predict)


def _variants(survey: Survey, point: int) -> Iterator[Need]:
    return (Need(stub, found.key, LEAST_CPU) for stub in survey.regions if (found := survey.variant(stub, point)))


def _reachable(survey: Survey, own: int) -> list[int]:
    """In each region that the board's extensions and VLEN allow: the point nearest to its own, and the poorest."""
    vlen, points = survey.space.vlen, []
    for region in itertools.chain(*survey.regions.values()):
        if not region.on & ~own & ~SETTINGS and not (region.on ^ own) & region.fixed & vlen:
            points += [region.on | own & ~region.fixed, region.on | own & ~region.fixed & SETTINGS]
    # Two stubs may each need one flag changed, and can then share a profile.
    points = list(dict.fromkeys(points))
    return list(dict.fromkeys([*points, *(point ^ traps for traps in survey.space.trap_changes for point in points)]))


def _tests(stubs: Sequence[str], called_before: set[str]) -> Iterator[tuple[str, str]]:
    """A call site is the same for each variant of its stub."""
    for suite, stub in itertools.product(SUITES, stubs):
        if stub not in called_before or not has_trait(suite, Trait.CALLS_FROM_JAVA):
            yield suite, stub


def _named(board: Board, profile: Profile, stubs: Sequence[str]) -> Profile:
    own = board.profile
    lacking = own.extensions - profile.extensions
    off = table.essential(frozenset(name for name in lacking if not lacking & set(table.EXTENSIONS[name].requires)))
    changes = [f"no-{name}" for name in off]
    if profile.misaligned_scalar != own.misaligned_scalar:
        changes.append(f"scalar-{profile.misaligned_scalar}")
    if profile.has_vector and profile.misaligned_vector != own.misaligned_vector:
        changes.append(f"vector-{profile.misaligned_vector}")
    reason = f"the board with flags for another variant of {ui.listed(stubs, 3)}"
    return replace(profile, name="-".join([own.name, *changes]), description=reason)
