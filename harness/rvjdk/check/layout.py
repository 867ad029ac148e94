"""Lays out a check's jobs: which test runs on which profile, which runs they share, and in what order."""

import functools
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rvjdk.check import shared_runs
from rvjdk.check.plan import Job
from rvjdk.jvm.probe import Probe
from rvjdk.request import ANY_STUB, Request, Selection
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Run, Sharing, Suite, SuiteTest, Trait
from rvjdk.suites.registry import SUITES, has_trait
from rvjdk.suites.stubs import layouts

_Shares = Sequence[tuple[Profile, SuiteTest]]
"""Each profile with its part of a test."""


@dataclass(frozen=True)
class Matrix:
    profiles: tuple[Profile, ...]
    own_profiles: Mapping[Trait, tuple[Profile, ...]]
    """For the suites that have such a trait, in place of `profiles`."""
    selections: Mapping[Profile, Selection]
    """A profile without one gets every test."""
    only_tests: Mapping[tuple[Profile, str], Collection[str]] = field(default_factory=dict)
    """By profile with a selection, and suite: the keys of the tests to run, if not all."""

    @functools.cached_property
    def everywhere(self) -> tuple[Profile, ...]:
        profiles = itertools.chain(self.profiles, *self.own_profiles.values())
        return tuple({profile.name: profile for profile in profiles}.values())

    def shard(self, number: int, count: int) -> "Matrix":
        """Neighbours in a matrix stay together, since they share the most runs."""
        size = len(self.everywhere)
        mine = {profile.name for profile in self.everywhere[size * (number - 1) // count : size * number // count]}
        own = {trait: tuple(p for p in some if p.name in mine) for trait, some in self.own_profiles.items()}
        return replace(self, profiles=tuple(p for p in self.profiles if p.name in mine), own_profiles=own)

    def shares(self, suite: Suite, test: SuiteTest) -> Iterator[tuple[Profile, SuiteTest]]:
        for profile in next((own for trait, own in self.own_profiles.items() if trait in suite.traits), self.profiles):
            if profile not in self.selections:
                yield profile, test
            elif test.key not in self.only_tests.get((profile, suite.name), [test.key]):
                continue
            elif share := _selected_part(self.selections[profile], suite.name, test):
                yield profile, share


def _selected_part(selection: Selection, suite: str, test: SuiteTest) -> SuiteTest | None:
    if not test.due:
        return test if (suite, ANY_STUB) in selection else None
    stubs, due = (tuple(stub for stub in names if (suite, stub) in selection) for names in (test.stubs, test.due))
    return replace(test, stubs=stubs, due=due) if due else None


def lay_out(request: Request, context: Context, matrix: Matrix) -> tuple[Job, ...]:
    jobs: list[Job] = []
    for suite in sorted((SUITES[name] for name in request.suites), key=lambda suite: -suite.cost):
        for test in suite.tests(context, request.chosen_stubs):
            if not request.titles or test.title in request.titles:
                jobs += _jobs(context, suite, test, list(matrix.shares(suite, test)))
    # Jobs that borrow come late, when the runs that they would wait for, or boot another guest for, are done.
    if context.target.machine.backend == "system":
        jobs.sort(key=lambda job: (len(job.profile.extensions), not has_trait(job.suite, Trait.CALLS_DIRECTLY)))
        return tuple(jobs)
    jobs.sort(key=lambda job: all(run.profile != job.profile for run in job.runs))
    # Direct calls find the most, and soonest.
    first = [job for job in jobs if has_trait(job.suite, Trait.CALLS_DIRECTLY)]
    rest = [job for job in jobs if not has_trait(job.suite, Trait.CALLS_DIRECTLY)]
    return (*first, *interleave_long_jobs(rest, request.workers))


def interleave_long_jobs(jobs: list[Job], workers: int) -> list[Job]:
    """A worker holds its next job while it runs one. So an upstream test, being long, is followed by a short one."""
    count = len(list(itertools.takewhile(lambda job: has_trait(job.suite, Trait.RUNS_UPSTREAM_TESTS), jobs[:workers])))
    if not count or not 2 < 2 * workers <= len(jobs):
        return jobs
    return [*itertools.chain(*zip(jobs[:count], jobs[-count:], strict=True)), *jobs[count:-count]]


def _leaders(
    context: Context, suite: Suite, profiles: Sequence[Profile], stubs: Sequence[str]
) -> dict[Profile, Profile]:
    is_strict, by_closure = context.target.machine.emulator.is_strict, Trait.NEEDS_ONLY_CLOSURES in suite.traits

    def with_other_headers(profile: Profile) -> Probe | None:
        other = layouts.other_context(context, profile)
        return other.early_probe(profile) if other else None

    return shared_runs.leaders(
        profiles,
        context.probes,
        stubs,
        is_strict=is_strict,
        by_closure=by_closure,
        with_other_headers=with_other_headers,
    )


def _jobs(context: Context, suite: Suite, test: SuiteTest, shares: _Shares) -> Iterator[Job]:
    if suite.sharing == Sharing.EACH_STUB:
        yield from _jobs_that_share_stubs(context, suite, test, shares)
        return
    # Only runs of the whole test can stand for each other.
    whole = [profile for profile, share in shares if share == test]
    leaders = _leaders(context, suite, whole, test.depends_on) if suite.sharing == Sharing.WHOLE_TEST else {}
    for profile, share in shares:
        run = Run(suite.name, test.key, leaders.get(profile, profile), share.stubs)
        yield Job(suite.name, share, profile, {run: share.stubs})


def _jobs_that_share_stubs(context: Context, suite: Suite, test: SuiteTest, shares: _Shares) -> Iterator[Job]:
    """One run on each profile serves all the stubs that the profile leads."""
    leaders = {
        stub: _leaders(context, suite, [p for p, share in shares if stub in share.stubs], [stub]) for stub in test.stubs
    }
    present = {profile: context.present(profile, share.stubs) for profile, share in shares}
    runs = {p: Run(suite.name, test.key, p, tuple(s for s in present[p] if leaders[s][p] == p)) for p in present}
    for profile, share in shares:
        sources: dict[Run, tuple[str, ...]] = {}
        for stub in present[profile]:
            run = runs[leaders[stub][profile]]
            sources[run] = (*sources.get(run, ()), stub)
        yield Job(suite.name, share, profile, sources)
