"""Asks both JDKs for their stubs on many CPUs, and surveys those that an edit can have changed."""

import contextlib
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

from rvjdk.base import ui
from rvjdk.check.auto import choice, extremes
from rvjdk.check.auto.answers import Answer, Ask
from rvjdk.check.auto.questions import open_questions
from rvjdk.check.auto.space import Space
from rvjdk.check.auto.survey import Survey
from rvjdk.jvm import guestcode
from rvjdk.jvm.buffers import Rooms
from rvjdk.jvm.target import known_flags
from rvjdk.request import Request
from rvjdk.review import audience, probe_diff, scope
from rvjdk.review.probe_diff import Answers
from rvjdk.riscv.profiles import Profile
from rvjdk.suites.context import Context

_LONGEST_PROBE = 5


@dataclass(frozen=True)
class Comparison:
    changes: scope.Changes
    cpus: int
    """On how many both JDKs were asked."""
    unsurveyed: list[str]
    without_closure: list[str]
    """The surveyed stubs whose tables and callees could not be compared."""
    rooms: Rooms
    """The least room in each stub buffer of the new JDK."""
    audiences: dict[str, str]
    """By changed stub: the CPUs on which its code differs, in words."""


@contextlib.contextmanager
def surveying_meanwhile(
    request: Request, base: Context, stubs: Sequence[str], suspects: Collection[str] | None
) -> Iterator[None]:
    """An incremental build uses one core. The others fill the cache with answers; any error comes up again later."""
    space, stop = Space(known_flags(base.target)), threading.Event()

    def survey() -> None:
        with open_questions(request, base, stubs, stop) as ask:
            Survey(space, [stub for stub in stubs if suspects is None or stub in suspects], ask)

    guestcode.agent()
    with ThreadPool(1) as pool:
        started = pool.apply_async(survey)
        try:
            yield
        finally:
            stop.set()
            started.wait(_LONGEST_PROBE)


def compare_stubs(
    request: Request, base: Context, head: Context, stubs: Sequence[str], suspects: Collection[str] | None
) -> Comparison:
    """`suspects` are those that the source shows may differ. Any other is surveyed once it differs on some CPU."""
    space, old, new = Space(known_flags(base.target) | known_flags(head.target)), Answers(), Answers()
    with ui.progress("Asking both JDKs for their stubs", unit="probe") as update:

        def show() -> None:
            update(len(old.by_cpu) + len(new.by_cpu))

        with (
            _asking(request, base, stubs, old, show) as ask_base,
            _asking(request, head, stubs, new, show) as ask_head,
            ThreadPool(min(request.workers, 2)) as pool,
        ):
            wanted = {*stubs} if suspects is None else {*suspects}
            while True:
                surveyed = [stub for stub in stubs if stub in wanted]
                before, after = pool.starmap(Survey, [(space, surveyed, ask) for ask in (ask_base, ask_head)])
                probe_diff.ask_about_each_closure(new, ask_base, old)
                probe_diff.ask_about_each_closure(old, ask_head, new)
                if (differing := probe_diff.find_differing(old, new, stubs)) <= wanted:
                    break
                wanted |= differing
            tables = probe_diff.find_new_tables(old, new)
            changed = scope.changed_stubs(before, after, surveyed, tables)
            is_strict = head.target.machine.emulator.is_strict
            changes = scope.changes(before, after, changed, tables, is_strict=is_strict)
            found = extremes.find_extremes(after, changed, ask_head, new.probes)
    # Any edit can fill a buffer. One stub is enough to start the JVM.
    for profile, pairs in choice.on_extremes(found, request.suites, changed or stubs[:1]).items():
        scope.add(changes.selections, [profile], pairs)
    moved = [place for place in probe_diff.find_other_closures(old, new) if place[1] not in tables]
    scope.add_places(changes.selections, scope.DIRECT, moved, "its callees differ, or its tables have moved")
    switched = probe_diff.find_new_switches(old, new, stubs)
    scope.add_places(changes.selections, scope.FROM_JAVA, switched, "its flag differs here")
    unsurveyed = [stub for stub in stubs if stub not in surveyed]
    cpus = len(old.by_cpu.keys() & new.by_cpu.keys())
    audiences = {stub: audience.describe_audience(before, after, tables, stub) for stub in changed}
    return Comparison(changes, cpus, unsurveyed, probe_diff.find_unclosed(old, new, surveyed), found.rooms, audiences)


@contextlib.contextmanager
def _asking(
    request: Request, side: Context, stubs: Sequence[str], answers: Answers, show: Callable[[], None]
) -> Iterator[Ask]:
    """No question is put twice, and none after the block has ended."""
    stop = threading.Event()
    with open_questions(request, side, stubs, stop, answers.probes) as ask:

        def ask_once(profiles: Sequence[Profile]) -> dict[Profile, Answer]:
            answers.by_cpu.update(ask([cpu for cpu in profiles if cpu not in answers.by_cpu]))
            show()
            return {cpu: answers.by_cpu[cpu] for cpu in profiles}

        try:
            yield ask_once
        finally:
            stop.set()
