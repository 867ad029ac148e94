"""Replays a case, and looks for uses of Java that show the same fault."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.check.driver import run_check
from rvjdk.intrinsics import ApiCase, Stub, registry
from rvjdk.intrinsics.kit import apicase, caller, oracle
from rvjdk.intrinsics.kit.case import LAST_RESULT, Case
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm import headers
from rvjdk.reproduce import one_method, public_api
from rvjdk.reproduce.program import Program
from rvjdk.request import Request
from rvjdk.results import Kind, Result, Verdict
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile
from rvjdk.suites.api import cases
from rvjdk.suites.casefile import AnyCase, SavedCase
from rvjdk.suites.context import Context
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import suite_with

DEADLY = (Kind.CRASH, Kind.ILLEGAL_INSTRUCTION, Kind.OUT_OF_BOUNDS, Kind.HANG, Kind.ABI)
"""The faults that may end the JVM, or keep it from ending."""
UNSEEN_BY_JAVA = {
    Kind.MISALIGNED: "plain QEMU carries out a misaligned access and never traps, so the result is right",
    Kind.TORN_ELEMENT: "only another thread can see a torn element, and only now and then",
    Kind.TIMING_LEAK: "a leak through timing changes no result",
}
_MOST_OWN_CASES = 4
_FROM_JAVA = suite_with(Trait.CALLS_FROM_JAVA)


@dataclass(frozen=True)
class Candidate:
    program: Program
    flags: tuple[str, ...] = ()
    """For the kind of object headers with which the fault showed."""


class Finder:
    def __init__(self, context: Context, profile: Profile, saved: SavedCase) -> None:
        self._profile, self._saved, self._checks = profile, saved, itertools.count(1)
        self._context = context.with_library([saved.stub])
        self.stub: Stub = registry.stubs()[saved.stub]
        self.fault = self._replayed()

    def _replayed(self) -> Result:
        if failure := self._context.probe(self._profile).failure:
            raise HarnessError(f"on {self._profile.name}, {failure.detail}")
        jdk = f"JDK {self._context.target.jdk.version}"
        if not self._context.present(self._profile, (self.stub.name,)):
            raise BadInput(f"{jdk} has no {self.stub.name} on {self._profile.name}, so there is nothing to reproduce")
        results = []
        for mode in headers.modes(self._context.target) if self._saved.suite == _FROM_JAVA else [""]:
            results += self._check(self._saved.suite, self._saved.case, mode)
            if faults := _faults(results):
                # One case can show several faults. Its file says for which it was saved.
                return min(faults, key=lambda fault: f"{fault.kind}: {fault.symptom}" != self._saved.failure)
        if error := next((result for result in results if result.verdict == Verdict.ERROR), None):
            raise HarnessError(f"the case could not be replayed: {error.detail}")
        raise BadInput(f"the case passes on {jdk}, so there is nothing to reproduce")

    def _check(self, suite: str, case: AnyCase | None, mode: str) -> list[Result]:
        request = Request(
            target=self._context.spec,
            suites=(suite,),
            profiles=(self._profile,),
            stubs=(self.stub.name,),
            seed=self._context.seed,
            titles=(mode,) if mode else (),
            replay=case,
            is_quiet=True,
        )
        return run_check(request, self._context.out / f"check-{next(self._checks)}").results

    def candidates(self) -> Iterator[Candidate]:
        """Those that are nearest to the case come first, and the public API before the JDK's own methods."""
        case = self._saved.case
        if isinstance(self.stub, Inlined) and isinstance(case, Case):
            yield Candidate(one_method.program(self.stub, case, self._summary))
        if registry.is_library(self.stub.name):
            return
        own = [case] if isinstance(case, ApiCase) else self._with_the_same_data()
        for api_case in [*own, None]:
            yield from self._through_the_api(api_case)

    def _through_the_api(self, case: ApiCase | None) -> Iterator[Candidate]:
        """Without a case, it tries all that the api suite has."""
        for mode in headers.modes(self._context.target):
            flags = tuple(headers.flags(self._context.target, mode))
            same = [fault for fault in _faults(self._check(_FROM_JAVA, case, mode)) if self._is_the_same(fault)]
            for fault in same[-1:]:
                shown = casefile.load(Path(fault.case)).case if fault.case else case
                if isinstance(shown, ApiCase):
                    yield Candidate(self._program(shown, fault), flags)
                    return

    def _is_the_same(self, fault: Result) -> bool:
        """As far as can be told: the same known defect or none, a wrong result for one, and a death for a death."""
        alike = (Kind.WRONG_RESULT, Kind.ABI) if fault.kind == Kind.WRONG_RESULT else DEADLY
        return fault.likeness == self.fault.likeness and self.fault.kind in alike

    def _program(self, case: ApiCase, fault: Result) -> Program:
        if case.service == apicase.OWN_CALLER:
            return one_method.program(self.stub, caller.decoded(self.stub.signature, case.input), self._summary)
        return public_api.program(case, self._summary, as_int="compares unequal" in fault.symptom)

    def _with_the_same_data(self) -> list[ApiCase]:
        case = self._saved.case
        if not isinstance(case, Case):
            return []
        found, memory, signature = [], case.memory(), self.stub.signature
        if "input" in memory and self.stub.budget is None:
            chooser = apicase.Dictating(case.seed)
            chooser.given = [bytes(memory["input"])]
            offset = next(
                buffer.place % 16 if buffer.place > 0 else 0 for buffer in case.buffers if buffer.name == "input"
            )
            made = [own for own in self.stub.api_cases(chooser) if chooser.given[0] in (own.input, own.expected)]
            found = [replace(own, input_offset=offset, updates=(own.length,)) for own in made[:_MOST_OWN_CASES]]
        if self.stub.java and LAST_RESULT not in case.calls[0]:
            call = caller.encoded(signature, oracle.viewed(signature, case.calls[0], memory))
            answer = caller.answer_of(oracle.expected(self.stub, caller.decoded(signature, call)))
            own_call = ApiCase(apicase.OWN_CALLER, caller.class_name(self.stub), call, answer, updates=(len(call),))
            # Where the public API shows the fault too, that says more to a reader.
            found += [*filter(_is_public_and_extreme, cases.of_seed(self.stub, case.seed)), own_call]
        return found

    @property
    def title(self) -> str:
        defect = registry.defects().get(self.fault.defect or "")
        return f"{self.stub.name}: {defect.title if defect else self.fault.symptom or self.fault.kind}"

    @property
    def _summary(self) -> str:
        return f"RISC-V: {self.title}"


def _faults(results: list[Result]) -> list[Result]:
    return [result for result in results if result.is_fault]


def _is_public_and_extreme(case: ApiCase) -> bool:
    return case.all_ones and case.service != apicase.OWN_CALLER
