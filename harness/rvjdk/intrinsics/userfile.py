"""Loads a file of `--intrinsics`, and refuses one that cannot work before any JVM starts."""

import difflib
import inspect
import linecache
import math
import re
import sys
import types
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache, userfiles
from rvjdk.base.errors import unknown
from rvjdk.intrinsics.kit import dependencies, mistakes, watchdog
from rvjdk.intrinsics.kit.defect import Defect
from rvjdk.intrinsics.kit.intrinsic import LONGEST, Benchmark, Budget, Intrinsic, Stub
from rvjdk.intrinsics.kit.mistakes import Mistake
from rvjdk.intrinsics.kit.recipe import SHARED_LAYOUTS, Vector
from rvjdk.intrinsics.kit.signature import Signature
from rvjdk.intrinsics.kit.unreachable import Unreachable
from rvjdk.tools.jdk import OLDEST_RELEASE

_MOST_COMBINATIONS = 100_000


@dataclass(frozen=True)
class UserFile:
    """It holds the text, so that every worker runs what the check started with, on whichever host."""

    path: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "UserFile":
        return cls(str(path.absolute()), userfiles.read_text(path))

    @property
    def module_name(self) -> str:
        return mistakes.USER_MODULES + cache.key_of(self)

    def key(self) -> str:
        """It changes with the text and, once that is loaded, with each file that it imports or reads."""
        needed = dependencies.BY_MODULE.get(self.module_name)
        return cache.key_of(self.text, needed.digests() if needed else [])


def load_all(files: Iterable[UserFile]) -> dict[str, Stub]:
    found: dict[str, Stub] = {}
    for file in dict.fromkeys(files):
        for stub in _load(file):
            if found.setdefault(stub.name, stub) is not stub:
                raise mistakes.in_member(stub, "name", "another intrinsic of yours has this name")
    return found


def _load(file: UserFile) -> Sequence[Stub]:
    module = types.ModuleType(file.module_name)
    module.__file__ = file.path
    sys.modules[module.__name__] = module
    # Without a date, linecache keeps these lines whatever becomes of the file.
    linecache.cache[file.path] = (len(file.text), None, file.text.splitlines(keepends=True), file.path)
    try:
        code = compile(file.text, file.path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        problem = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
        raise Mistake(f"{file.path}:{getattr(error, 'lineno', None) or 1}: {problem}") from error
    _execute(file, code, module)
    stubs = getattr(module, "INTRINSICS", None)
    if not isinstance(stubs, list | tuple) or not stubs or not all(_is_own_stub(stub, module) for stub in stubs):
        line = next((n for n, text in enumerate(file.text.split("\n"), 1) if text.startswith("INTRINSICS")), 1)
        raise Mistake(f"{file.path}:{line}: it must set INTRINSICS to a list of its own Stubs, as in [MyStub()]")
    for stub in stubs:
        # A member may be a property.
        with mistakes.blamed(stub, "name"):
            _validate(stub)
    return stubs


def _execute(file: UserFile, code: types.CodeType, module: types.ModuleType) -> None:
    # A second load finds its modules imported already, and would miss them.
    needed = dependencies.BY_MODULE.setdefault(module.__name__, dependencies.Dependencies(module.__name__))
    # Python would take a .pyc for a module that was edited within the same second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with dependencies.noting_reads(module.__name__), watchdog.time_limit():
            exec(code, vars(module))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise mistakes.raised_in(file.path, error) or error from error
    finally:
        sys.dont_write_bytecode = before
    needed.finish_load(file.text)


def _is_own_stub(stub: object, module: types.ModuleType) -> bool:
    return isinstance(stub, Stub) and type(stub).__module__ == module.__name__


def _is_word(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z]\w*", value, re.ASCII))


def _is_list_of(values: object, kind: type) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(value, kind) for value in values)


def _validate(stub: Stub) -> None:
    if not _is_word(getattr(stub, "name", None)):
        file, line = mistakes.place_of(stub, "name")
        raise Mistake(f"{file}:{line}: a Stub needs a name as in StubRoutines, without the underscore")

    def require(member: str, holds: object, problem: str) -> None:
        if not holds:
            raise mistakes.in_member(stub, member, problem)

    _refuse_misspelt_members(stub)
    switch = getattr(stub, "switch", None)
    require("switch", switch == "" or _is_word(switch), "switch must be a JVM flag's name, such as UseSHA")
    require("vm_name", stub.vm_name == "" or _is_word(stub.vm_name), "vm_name must be a name, without the underscore")
    is_parent = stub.parent_switch == "" or _is_word(stub.parent_switch)
    require("parent_switch", is_parent, "parent_switch must be a JVM flag's name, such as UseAES")
    for member in ("is_core", "streams", "runs_on_host"):
        require(member, getattr(stub, member) in (True, False), f"{member} must be True or False")
    require("variable_time", isinstance(stub.variable_time, str), "variable_time must be text that gives the reason")
    require("signature", isinstance(getattr(stub, "signature", None), Signature), "it needs a Signature(...)")
    lengths = stub.lengths
    is_range = isinstance(lengths, range) and bool(lengths) and 0 <= lengths[0] <= lengths[-1] <= LONGEST
    require("lengths", is_range, f"lengths must be a rising range within 0 to {LONGEST:,}")
    is_limit = stub.longest_call is None or (isinstance(stub.longest_call, int) and stub.longest_call >= lengths[-1])
    require("longest_call", is_limit, "longest_call must be a number of bytes, no less than the last of lengths")
    are_axes = isinstance(stub.axes, list | tuple) and all(axis and _is_list_of(axis, str) for axis in stub.axes)
    require("axes", are_axes, 'axes must be a list of lists of words, such as [("equal", "different")]')
    is_small = math.prod(map(len, stub.axes)) <= _MOST_COMBINATIONS
    require("axes", is_small, f"the axes can have at most {_MOST_COMBINATIONS:,} combinations, since each gets cases")
    for member in ("blob_names", "callers", "hot_methods", "inlined_by", "rare_tags", "shared_layouts"):
        require(member, _is_list_of(getattr(stub, member), str), f"{member} must be a list of text")
    tags = {tag for axis in stub.axes for tag in axis}
    require("rare_tags", tags.issuperset(stub.rare_tags), "each of rare_tags must be a value of an axis")
    are_layouts = SHARED_LAYOUTS.keys() >= set(stub.shared_layouts)
    require("shared_layouts", are_layouts, f"shared_layouts must be among {list(SHARED_LAYOUTS)}")
    are_methods = all(re.fullmatch(r"[\w.$]+::[\w$]+", method) for method in stub.callers)
    require("callers", are_methods, "each of callers must be like java.math.BigInteger::multiplyToLen")
    require("budget", isinstance(stub.budget, Budget | None), "budget must be a Budget(...)")
    require("vectors", _is_list_of(stub.vectors, Vector), "vectors must be a list of Vector(...)")
    are_files = _is_list_of(stub.case_files, Path) and all(file.is_file() for file in stub.case_files)
    require("case_files", are_files, "case_files must be a list of Paths of files that exist")
    require("defects", _is_list_of(stub.defects, Defect), "defects must be a list of Defect(...)")
    require("unreachable", _is_list_of(stub.unreachable, Unreachable), "unreachable must be a list of Unreachable(...)")
    for member in ("host_release", "since"):
        release = getattr(stub, member)
        is_release = release is None or (isinstance(release, int) and release >= OLDEST_RELEASE)
        require(member, is_release, f"{member} must be a number from {OLDEST_RELEASE} on")
    require("benchmark", isinstance(stub.benchmark, Benchmark | None), "benchmark must be a Benchmark(...)")
    require("inlined_for", isinstance(stub.inlined_for, str), "inlined_for must be text")
    with mistakes.blamed(stub, "inlined_for"):
        re.compile(stub.inlined_for)
    for member in ("inputs", "model", "allow", "allow_in", "after_last_call", "answer", "diagnose", "api_cases"):
        require(member, callable(getattr(stub, member)), f"{member} must be a method")
    for member in ("spec", "precondition"):
        require(member, callable(getattr(stub, member)), f"{member} must be a method")
    names = [parameter.name for parameter in stub.signature.parameters]
    has_names = _is_list_of(stub.concrete, str) and set(stub.concrete) <= set(names)
    require("concrete", has_names, f"concrete must be a list of names among {', '.join(names)}")
    require("inputs", type(stub).inputs is not Intrinsic.inputs, "it needs a method inputs(self, make)")
    has_api_cases = type(stub).api_cases is not Intrinsic.api_cases and stub.callers
    require("java", isinstance(stub.java, str) and (stub.java or has_api_cases), "it needs a caller in `java`")
    require("model", stub.has_model or stub.java, "it needs a model, or a caller in `java`")
    require("runs_on_host", stub.has_model or stub.runs_on_host, "unless `java` runs on the host, it needs a model")
    if stub.has_model:
        _require_model_fits(stub)


def _refuse_misspelt_members(stub: Stub) -> None:
    """A misspelt `allow` would be ignored, and a right stub would fail."""
    members = [name for name in (*vars(Intrinsic), *vars(Stub), *Intrinsic.__annotations__) if name[0] != "_"]
    own_classes = [kind for kind in type(stub).__mro__ if kind.__module__ == type(stub).__module__]
    for name in [name for kind in own_classes for name in vars(kind)]:
        if name[0] != "_" and name not in members:
            problem = str(unknown("member", name, members)).partition(": choose from")[0]
            raise mistakes.in_member(stub, name, f"{problem} (a name of your own starts with _)")
    # The object, and a base class from another module, may have helpers of any name that is not a near miss.
    holders = [stub, *(kind for kind in type(stub).__mro__ if not kind.__module__.startswith("rvjdk."))]
    given = [name for holder in holders for name in vars(holder) if name[0] != "_"]
    # Beside a method `model`, a value `mode` is no slip.
    meant = [member for member in members if member not in given or not callable(getattr(stub, member))]
    for name in given:
        if name not in members and (near := difflib.get_close_matches(name, meant, n=1, cutoff=0.8)):
            problem = f"unknown member {name!r}: did you mean {near[0]}? (a name of your own starts with _)"
            raise mistakes.in_member(stub, name, problem)


def _require_model_fits(stub: Stub) -> None:
    names, model = [parameter.name for parameter in stub.signature.parameters], inspect.signature(stub.model)
    try:
        model.bind(*names, **({"claimed": None} if "claimed" in model.parameters else {}))
    except TypeError as error:
        raise mistakes.in_member(stub, "model", f"model must take self, {', '.join(names)}") from error
    given = [name for name in model.parameters if name != "claimed"]
    if given != names and sorted(given) == sorted(names):
        raise mistakes.in_member(stub, "model", f"model must take the signature's order: {', '.join(names)}")
