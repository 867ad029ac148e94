"""Probes many profiles at once, here and on the remote workers, and leaves out those that cannot differ."""

import contextlib
import itertools
import pickle
import queue
import random
import tempfile
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rvjdk.base import ui
from rvjdk.base.log import ignoring
from rvjdk.check import planfile, remote
from rvjdk.check.plan import Plan
from rvjdk.jvm import warm
from rvjdk.jvm.probe import Probe, is_known, probe
from rvjdk.request import Request
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context

if TYPE_CHECKING:
    import execnet

FEW = 40
"""Up to this many profiles, all are started in full, and no worker is asked to probe."""
_COMBINED_TRAITS = 3
_Asker = Callable[[Profile, bool], Probe]


class Prober:
    """`answers` has what `ask_all` found, and `started` the profiles on which a JVM was given a whole start."""

    def __init__(self, request: Request, context: Context) -> None:
        self._request, self._context, self._exits = request, context, contextlib.ExitStack()
        self._logs = context.logs / "start-up"
        self._idle: queue.SimpleQueue[_Asker] = queue.SimpleQueue()
        self._specs, self._asked, self._askers = remote.workers_in(request.remote), 0, request.workers
        for _ in range(self._askers):
            self._idle.put(self._here)
        self.answers: dict[Profile, Probe] = {}
        self.started: set[Profile] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def ask_each(self, profiles: Sequence[Profile], *, is_early: bool) -> Iterator[tuple[Profile, Probe]]:
        """In the order in which the answers come."""
        self._asked += len(profiles)
        if self._specs and self._asked > FEW:
            self._enlist_workers()
        if is_early:
            unknown = (cpu for cpu in profiles if not is_known(self._context.target, cpu, is_early=True))
            warm.expect(self._context.target, self._logs, unknown)

        def ask(profile: Profile) -> tuple[Profile, Probe]:
            asker = self._idle.get()
            try:
                is_at_hand = asker != self._here and is_known(self._context.target, profile, is_early=is_early)
                return profile, (self._here if is_at_hand else asker)(profile, is_early)
            finally:
                self._idle.put(asker)

        with ThreadPool(self._askers) as pool:
            yield from pool.imap_unordered(ask, profiles)

    def ask_all(self, profiles: Sequence[Profile], title: str, *, is_early: bool) -> dict[Profile, Probe]:
        found: dict[Profile, Probe] = {}
        with ui.progress(title, len(profiles), quiet=not profiles) as update:
            for profile, answer in self.ask_each(profiles, is_early=is_early):
                found[profile] = answer
                update(len(found))
        # A whole start only adds whether the JVM survives it. The runs were laid out by the earlier answer.
        self.answers |= {cpu: answer for cpu, answer in found.items() if answer.failure or cpu not in self.answers}
        # An early probe that fails is made again as a whole start.
        self.started.update(cpu for cpu, answer in found.items() if answer.failure or not is_early)
        return found

    def ask_sparingly(self, profiles: Sequence[Profile], title: str) -> None:
        """Early probes. Profiles that give the JVM the same flags share one, if the poorest and richest agree."""
        classes: dict[Hashable, list[Profile]] = {}
        for profile in profiles:
            seen = replace(profile, extensions=frozenset(), tail_ones=False, mask_ones=False, half_vl=False)
            classes.setdefault((seen, *self._context.target.profile_flags(profile)), []).append(profile)
        ends = {key: extremes(members) for key, members in classes.items()}
        found = self.ask_all([profile for own in ends.values() for profile in own], title, is_early=True)
        for key, members in classes.items():
            answers = [found[profile] for profile in ends[key]]
            if all(not a.failure and (a.variants, a.flags) == (answers[0].variants, answers[0].flags) for a in answers):
                self.answers |= {profile: answers[0] for profile in members if profile not in found}
        self.ask_all([p for p in profiles if p not in self.answers], f"{title}, on the rest", is_early=True)

    def _here(self, profile: Profile, is_early: bool) -> Probe:
        return probe(self._context.target, profile, self._logs, self._context.timeout, is_early=is_early)

    def _enlist_workers(self) -> None:
        """One that cannot be reached is left to the tests, which report it."""
        import execnet

        group = execnet.Group()
        self._exits.callback(group.terminate, 1)
        for spec in self._specs:
            with ignoring(Exception):
                channel = group.makegateway(spec).remote_exec(f"import {__name__} as own; own.serve(channel)")
                channel.send(planfile.dumps(Plan(self._request, self._context)))
                self._idle.put(self._on_worker(channel))
                self._askers += 1
        self._specs = []

    def _on_worker(self, channel: "execnet.Channel") -> _Asker:
        def ask(profile: Profile, is_early: bool) -> Probe:
            with ignoring(EOFError, OSError, channel.RemoteError):
                channel.send(pickle.dumps((profile, is_early)))
                found: Probe | warm.StaleProbes = pickle.loads(channel.receive())
                if isinstance(found, warm.StaleProbes):
                    raise found
                # A failure is made again here, where its logs are wanted.
                if not found.failure:
                    return found
            return self._here(profile, is_early)

        return ask


def serve(channel: "execnet.Channel") -> None:
    """A remote worker's side."""
    with tempfile.TemporaryDirectory(prefix="rvjdk-worker-") as name:
        plan = remote.on_this_host(planfile.loads(channel.receive())[0], Path(name).resolve())
        prober = Prober(plan.request, plan.context)
        for question in channel:
            try:
                channel.send(pickle.dumps(prober._here(*pickle.loads(question))))
            except warm.StaleProbes as error:
                # Any other error only loses this worker, but its earlier answers would stay.
                channel.send(pickle.dumps(error))


def extremes(profiles: Iterable[Profile]) -> list[Profile]:
    """Those with the fewest and the most extensions. Every other one lies between two of them."""
    by_extensions = {profile.extensions: profile for profile in profiles}
    return [
        profile
        for own, profile in by_extensions.items()
        if not any(other < own for other in by_extensions) or not any(other > own for other in by_extensions)
    ]


def sample(profiles: Sequence[Profile], started: Iterable[Profile]) -> list[Profile]:
    """What to start besides `started`, for a start with every combination of three traits, present or lacking."""
    done = set(started)
    if len(rest := [profile for profile in profiles if profile not in done]) <= FEW:
        return rest
    owners: dict[str, int] = {}
    for place, profile in enumerate(profiles):
        for trait in profile.traits:
            owners[trait] = owners.get(trait, 0) | 1 << place
    everyone, chooser, chosen = (1 << len(profiles)) - 1, random.Random(1), []
    conditions = sorted({*owners.values(), *(everyone ^ own for own in owners.values()), everyone})
    covered = sum(1 << place for place, profile in enumerate(profiles) if profile in done)
    for first, second, third in itertools.combinations_with_replacement(conditions, _COMBINED_TRAITS):
        if (meeting := first & second & third) and not meeting & covered:
            place = chooser.choice([place for place in range(len(profiles)) if meeting >> place & 1])
            covered |= 1 << place
            chosen.append(profiles[place])
    return chosen
