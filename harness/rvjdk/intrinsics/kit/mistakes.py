"""A mistake in a user's file of intrinsics gets that file's line, and is never the JDK's fault."""

import inspect
import linecache
import re
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rvjdk.base.errors import BadInput, HarnessError, RvjdkError
from rvjdk.intrinsics.kit import dependencies, watchdog
from rvjdk.intrinsics.kit.intrinsic import Intrinsic

USER_MODULES = "rvjdk_user_intrinsics_"
SYMPTOM = "a mistake in a file of --intrinsics"
"""That of an `error` result which makes the check end as bad input does."""
_LONGEST_MESSAGE = 400


class Mistake(BadInput):
    """In a file of `--intrinsics`."""


def is_users(intrinsic: Intrinsic) -> bool:
    return type(intrinsic).__module__.startswith(USER_MODULES)


def place_of(intrinsic: Intrinsic, member: str) -> tuple[str, int]:
    """The file and line that define a member, or else the intrinsic's class."""
    kind = type(intrinsic)
    owner = next((other for other in kind.__mro__ if member in vars(other)), kind)
    if owner.__module__ != kind.__module__:
        owner = kind
    file = inspect.getfile(kind)
    lines = linecache.getlines(file)

    def first(pattern: str, start: int) -> int | None:
        return next((n for n in range(start, len(lines)) if re.match(pattern, lines[n])), None)

    start = first(rf"\s*class {owner.__name__}\b", 0) or 0
    return file, (first(rf"\s*(def |self\.)?{member}\s*[(:=]", start) or start) + 1


def in_member(intrinsic: Intrinsic, member: str, problem: str, quoted: str = "") -> RvjdkError:
    """`quoted` is the text of the faulty line, in a member that has several."""
    if not is_users(intrinsic):
        return HarnessError(f"rvjdk's own description of {intrinsic.name} is wrong, in {member}: {problem}")
    file, line = place_of(intrinsic, member)
    places = [number for number, text in enumerate(linecache.getlines(file), 1) if quoted and quoted in text]
    line = next((number for number in places if number >= line), max(places, default=line))
    return Mistake(f"{file}:{line}: {getattr(intrinsic, 'name', type(intrinsic).__name__)}: {problem}")


def raised_in(file: str, error: BaseException) -> Mistake | None:
    """At the last line of `file` that the exception passed through."""
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    if not lines:
        return None
    said = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())[:_LONGEST_MESSAGE]
    if isinstance(error, watchdog.Overrun):
        said = str(error)
    elif isinstance(error, ModuleNotFoundError):
        said += " (install it beside rvjdk, or put its folder on PYTHONPATH)"
    return Mistake(f"{file}:{lines[-1]}: {said}")


def blamed(intrinsic: Intrinsic, member: str, size: int = 0) -> AbstractContextManager[None]:
    """Around a use of `member` on `size` bytes, and the checks of what it gave."""
    return _blamed(intrinsic, member, size) if is_users(intrinsic) else nullcontext()


@contextmanager
def _blamed(intrinsic: Intrinsic, member: str, size: int) -> Iterator[None]:
    try:
        with dependencies.noting_reads(type(intrinsic).__module__), watchdog.time_limit(size):
            yield
    except (RvjdkError, KeyboardInterrupt, GeneratorExit):
        raise
    # pytest.skip and sys.exit raise no Exception.
    except BaseException as error:
        raise raised_in(place_of(intrinsic, member)[0], error) or in_member(intrinsic, member, str(error)) from error
