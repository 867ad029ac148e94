"""From a request to its plan: chooses and probes the profiles, lays out the jobs, and explains absent stubs.

All that needs the network or shows progress is done here, so that the workers only run tests.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rvjdk.base import ui
from rvjdk.base.errors import BadInput
from rvjdk.check import emulator, layout, probe_pool, prospects, supplies, whole_starts
from rvjdk.check.auto import choice, on_board
from rvjdk.check.auto.choice import Choice
from rvjdk.check.layout import Matrix
from rvjdk.check.plan import Job, Plan
from rvjdk.check.probe_pool import Prober
from rvjdk.intrinsics import registry
from rvjdk.jvm import boards, guestcode
from rvjdk.jvm.probe import can_stop_early
from rvjdk.jvm.target import known_flags
from rvjdk.request import ANY_STUB, Request
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.suites import userstubs
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import sources
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import SUITES, has_trait, suite_with

TIMEOUT, UPSTREAM_TIMEOUT = 600, 7200
_ASKING = "Asking the JDK for its stubs"
_CHOSEN_BY_REVIEW = "`rvjdk review` chose the profiles"
_LOG = logging.getLogger(__name__)


def make_plan(request: Request, context: Context) -> Plan:
    request = replace(request, target=context.spec)
    known_flags(context.target)
    guestcode.agent()
    if request.auto:
        _require_tests(request, context)
    chosen = _choose_profiles(request, context) if request.auto else None
    if board := context.target.machine.board:
        request = replace(request, workers=min(request.workers, board.most_jvms))
    matrix = _matrix_with(request, chosen) if chosen else _named_matrix(request)
    catalog = Catalog.built_in()
    context = replace(context, cpu_arguments={cpu.name: catalog.argument_for(cpu) for cpu in matrix.everywhere})
    matrix = matrix.shard(*request.shard) if request.shard else matrix
    with Prober(request, context) as prober:
        jobs, unstarted = _probe_and_lay_out(request, context, matrix, prober, chosen)
    idle_cores = 0
    if context.target.machine.backend == "user" and not request.remote:
        idle_cores = max(request.workers // max(len(jobs), 1) - 1, 0)
    context = replace(context, probes=dict(prober.answers), idle_cores=idle_cores)
    plan = Plan(request, context, matrix.everywhere, jobs, unstarted=unstarted)
    if chosen:
        plan = replace(plan, reasons=tuple(chosen.reasons), rooms=chosen.rooms)
    elif request.selections:
        plan = replace(plan, reasons=(_CHOSEN_BY_REVIEW,))
    _LOG.debug("planned %d jobs on %d profiles", len(jobs), len(plan.profiles))
    if not jobs and not request.shard and not request.selections:
        raise _nothing_to_run(request)
    if request.is_quiet:
        return replace(plan, absences=prospects.list_absences(plan, matrix))
    return replace(plan, absences=prospects.explain_absences(plan, matrix, chosen.predict if chosen else None))


def _choose_profiles(request: Request, context: Context) -> Choice:
    board = context.target.machine.board
    return on_board.choose_profiles(request, context, board) if board else choice.choose_profiles(request, context)


def fitted_to_board(request: Request, context: Context) -> Request:
    """With the profiles that a board really runs. Its own is the first of `auto`. A review chooses only such."""
    if (board := context.target.machine.board) is None or request.selections:
        return request

    def fit(profiles: Sequence[Profile]) -> tuple[Profile, ...]:
        return tuple(boards.fit(context.target, one, takes_nearest=request.replay is not None) for one in profiles)

    own = (board.profile,) if request.auto else ()
    upstream = replace(request.upstream, profiles=fit(request.upstream.profiles))
    profiles = tuple(dict.fromkeys([*own, *fit(request.profiles)]))
    return replace(request, profiles=profiles, java_profiles=fit(request.java_profiles), upstream=upstream)


def start_context(request: Request, out: Path) -> Context:
    """Finds the JDK, the machine and the tests, and tries the user's own stubs. It asks the JDK nothing yet."""
    timeout = request.timeout or (UPSTREAM_TIMEOUT if request.upstream.unshortened else TIMEOUT)
    supplies.fetch(request)
    context = Context.start(request.target, out, seed=request.seed, timeout=timeout)
    context = replace(context, replay=request.replay, proves_every_path=request.proves_every_path).with_library(
        request.stubs
    )
    userstubs.vet(request.chosen_stubs, request.seed)
    if request.has_suite(Trait.RUNS_UPSTREAM_TESTS):
        context = _with_upstream_tests(request, context)
    needs_strict = request.auto or emulator.list_unseen(request.named_profiles)
    # Last, so that a typing error does not wait for a build. A case remembers the QEMU on which it failed.
    return emulator.on_strict_qemu(context) if needs_strict and request.replay is None else context


def _with_upstream_tests(request: Request, context: Context) -> Context:
    upstream = request.upstream
    chosen = sources.chosen(context.target.jdk, upstream.root, list(upstream.from_groups), list(upstream.named))
    # A test that no group describes is as long as upstream made it.
    if not request.timeout and not all(test.rules for test in chosen.tests):
        context = replace(context, timeout=UPSTREAM_TIMEOUT)
    is_narrowed = registry.leaves_out_crypto(request.stubs) or bool(request.selections)
    return context.with_tests(replace(chosen, upstream=upstream.unshortened, is_narrowed=is_narrowed))


def _own_profiles(request: Request) -> dict[Trait, tuple[Profile, ...]]:
    named = {Trait.RUNS_UPSTREAM_TESTS: request.upstream.profiles, Trait.CALLS_FROM_JAVA: request.java_profiles}
    return {trait: profiles for trait, profiles in named.items() if profiles}


def _named_matrix(request: Request) -> Matrix:
    return Matrix(request.profiles, _own_profiles(request), request.selections)


def _matrix_with(request: Request, chosen: Choice) -> Matrix:
    """A profile that the user names beside `auto` gets every test."""
    ui.notice(f"{chosen.summary}.")
    for line in chosen.dependencies:
        _LOG.debug("%s", line)
    named = set(request.named_profiles)
    selections = {profile: pairs for profile, pairs in chosen.selections.items() if profile not in named}
    profiles = tuple(dict.fromkeys([*request.profiles, *chosen.profiles]))
    return Matrix(profiles, _own_profiles(request), selections, chosen.only_tests)


def _probe_and_lay_out(
    request: Request, context: Context, matrix: Matrix, prober: Prober, chosen: Choice | None
) -> tuple[tuple[Job, ...], frozenset[Profile]]:
    """Gives the jobs, and the profiles on which no JVM has made a whole start."""
    profiles = matrix.everywhere
    can_spare = can_stop_early(context.target) and not context.target.jvm_args
    # A verdict on a stub is kept under what an early probe shows. Any other small matrix gets whole starts anyway.
    is_by_stub = request.has_suite(Trait.NEEDS_ONLY_CLOSURES) or request.has_suite(Trait.CALLS_FROM_JAVA)
    if can_spare and (is_by_stub or chosen or len(profiles) > probe_pool.FEW):
        prober.ask_sparingly(profiles, _ASKING)
    else:
        prober.ask_all(profiles, _ASKING, is_early=False)
    probed = replace(context, probes=prober.answers)
    userstubs.require_switches(
        context.target, {s for cpu in profiles for s in probed.present(cpu, request.chosen_stubs)}
    )
    jobs = layout.lay_out(request, probed, matrix)
    if not _all_start(prober, profiles, _choose_starts(request, probed, profiles, jobs, chosen)):
        jobs = layout.lay_out(request, probed, matrix)
    return jobs, frozenset(profiles) - prober.started


def _choose_starts(
    request: Request, context: Context, profiles: Sequence[Profile], jobs: Sequence[Job], chosen: Choice | None
) -> list[Profile]:
    """Besides those on which a test starts a JVM. Where rvjdk chose the profiles, it did so for the stubs' sake."""
    started = whole_starts.started_by_tests(context, jobs)
    if not chosen and not request.selections:
        return probe_pool.sample(profiles, started)
    if chosen:
        wanted = {*request.named_profiles, *chosen.to_start}
    else:
        wanted = {cpu for cpu, pairs in request.selections.items() if any(stub == ANY_STUB for _, stub in pairs)}
    named = probe_pool.sample([profile for profile in profiles if profile in wanted], started)
    return [*named, *whole_starts.cover_pairs(profiles, {*started, *named}, known_flags(context.target))]


def _all_start(prober: Prober, profiles: Sequence[Profile], sample: Sequence[Profile]) -> bool:
    """An early probe misses a later death. One among the sample makes every profile get a whole start."""

    def start(some: Sequence[Profile]) -> bool:
        unstarted = [profile for profile in some if profile not in prober.started]
        found = prober.ask_all(unstarted, "Starting the JVM where no test will", is_early=False)
        return not any(answer.failure for answer in found.values())

    if start(sample):
        return True
    start(profiles)
    return False


def _require_tests(request: Request, context: Context) -> None:
    """Before a survey, which takes minutes."""
    if not any(SUITES[suite].tests(context, request.chosen_stubs) for suite in request.suites):
        raise _nothing_to_run(request)


def _nothing_to_run(request: Request) -> BadInput:
    stubs = ui.listed(request.stubs)
    if all(has_trait(suite, Trait.FOLLOWS_SECRETS) for suite in request.suites):
        return BadInput(f"there is no timing to check: no argument of {stubs} is marked secret")
    advice = "pick one with --group or --test"
    if all(map(registry.is_library, request.stubs)):
        advice = f"add `--suite {suite_with(Trait.CALLS_DIRECTLY)}`"
    return BadInput(f"no chosen test reaches {stubs}: {advice}")
