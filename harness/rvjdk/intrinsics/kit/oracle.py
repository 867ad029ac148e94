"""From an intrinsic to its cases and their right outcomes, and from a stub's outcome to how it differs."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from rvjdk.base.log import swallowed
from rvjdk.intrinsics.kit import caller, fallback, mistakes, pool
from rvjdk.intrinsics.kit.case import (
    LARGEST_BUFFER,
    LAST_RESULT,
    MOST_BUFFERS,
    MOST_CALLS,
    Buffer,
    Call,
    Case,
    Observed,
    Pointer,
    Storage,
)
from rvjdk.intrinsics.kit.intrinsic import Intrinsic
from rvjdk.intrinsics.kit.maker import Maker
from rvjdk.intrinsics.kit.recipe import Recipe
from rvjdk.intrinsics.kit.signature import AesKey, Array, Int, Signature, round_key_bytes, signed

WRONG_RESULT = "wrong result"
# A register that is read before it is set may do no harm with a random value: as a vector length, say.
_POISONS = ("random",) * 9 + ("zeros", "ones")


class Difference(NamedTuple):
    """`symptom` is the same for all cases that are wrong in the same way; `detail` belongs to one case."""

    symptom: str
    detail: str


def case_of(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> Case:
    return case_from(intrinsic, Maker(recipe, seed))


def case_from(intrinsic: Intrinsic, make: Maker) -> Case:
    recipe, seed = make.recipe, make.seed
    poison = make.start_in(_POISONS[recipe.salt % len(_POISONS)])
    with mistakes.blamed(intrinsic, "inputs", recipe.length):
        given = intrinsic.inputs(make)
        calls = [make.laid_out(intrinsic.signature, call) for call in (given if isinstance(given, list) else [given])]
        case = Case(recipe.label, recipe.length, make.buffers, calls, seed, poison, make.across_2_gib)
        if mistakes.is_users(intrinsic):
            require_legal(intrinsic.signature, case)
            require_legal_contents(intrinsic, case)
    return case


def first_call(intrinsic: Intrinsic, recipe: Recipe, seed: int) -> bytes:
    """The recipe's first call, encoded for the intrinsic's `java`."""
    case = case_of(intrinsic, recipe, seed)
    return caller.encoded(intrinsic.signature, viewed(intrinsic.signature, case.calls[0], case.memory()))


def require_legal(signature: Signature, case: Case) -> None:
    """Raise ValueError unless a right stub could pass this case."""
    if not 1 <= len(case.calls) <= MOST_CALLS or len(case.buffers) > MOST_BUFFERS:
        raise ValueError(f"a case has 1 to {MOST_CALLS} calls, and at most {MOST_BUFFERS} buffers")
    for number, call in enumerate(case.calls):
        if len(call) != len(signature.parameters):
            raise ValueError(f"a call has {len(call)} arguments, and the stub takes {len(signature.parameters)}")
        for parameter, value in zip(signature.parameters, call, strict=True):
            if isinstance(parameter, Int):
                _require_legal_number(parameter, value, has_last_result=bool(number and signature.returns))
        for parameter, value in zip(signature.parameters, call, strict=True):
            if isinstance(parameter, Array):
                _require_legal_array(parameter, value, numbers_of(signature, call), case)


def require_legal_contents(intrinsic: Intrinsic, case: Case) -> None:
    """Raise ValueError unless the first call's arrays hold what callers can pass."""
    signature = intrinsic.signature
    if type(intrinsic).is_legal is Intrinsic.is_legal and not any(array.is_bounded for array in signature.arrays):
        return
    arguments = viewed(signature, case.calls[0], case.memory())
    for array, view in zip(signature.parameters, arguments, strict=True):
        if isinstance(array, Array) and array.is_bounded:
            for index, element in enumerate(view):
                if element not in array.values_at(index) or element & ~array.bits_at(index):
                    raise ValueError(f"no caller passes {array.name}[{index}] = {element}")
    with mistakes.blamed(intrinsic, "is_legal", case.length):
        is_legal = intrinsic.is_legal(*arguments)
    if not is_legal:
        raise ValueError(f"is_legal says that no caller passes these arguments ({case.label})")


def is_legal(intrinsic: Intrinsic, case: Case) -> bool:
    """By its signature and by its contents."""
    try:
        require_legal(intrinsic.signature, case)
        require_legal_contents(intrinsic, case)
    except ValueError as error:
        swallowed(error)
        return False
    return True


def size_in_guest(buffer: Buffer) -> int:
    """A key is expanded there."""
    size = pool.size_of(buffer.pieces)
    return round_key_bytes(size) if buffer.storage == Storage.AES_KEY else size


def _require_legal_number(parameter: Int, value: object, *, has_last_result: bool) -> None:
    if value == LAST_RESULT and has_last_result:
        return
    if not isinstance(value, int) or signed(value, parameter.bits) != value:
        raise ValueError(f"{parameter.name} must be a Java {parameter.java_type}, not {value!r}")
    if parameter.values is not None and value not in parameter.values:
        raise ValueError(f"no caller passes {parameter.name} = {value}")


def _require_legal_array(array: Array, value: object, numbers: dict[str, int], case: Case) -> None:
    buffer = next((b for b in case.buffers if isinstance(value, Pointer) and b.name == value.buffer), None)
    if buffer is None or not isinstance(value, Pointer):
        raise ValueError(f"{array.name} must point into one of the case's buffers")
    start, needed, size = _start(array, value, numbers), array.bytes_for(numbers), pool.size_of(buffer.pieces)
    if size > LARGEST_BUFFER:
        raise ValueError(f"{buffer.name} has {size:,} bytes, and the limit is {LARGEST_BUFFER:,}: lower `lengths`")
    if min(start, needed) < 0 or size - start < (0 if array.may_be_shorter else needed):
        raise ValueError(f"{array.name} needs {needed} bytes from byte {start} of {buffer.name}, which has {size}")
    if array.output and not buffer.writable:
        raise ValueError(f"{array.name} is an output, but {buffer.name} is not writable")
    is_key = isinstance(array, AesKey)
    if is_key != (buffer.storage == Storage.AES_KEY) or (is_key and (start, size) not in ((0, 16), (0, 24), (0, 32))):
        raise ValueError(f"{array.name} {'must be a whole' if is_key else 'cannot be an'} AES key")


def numbers_of(signature: Signature, call: Call) -> dict[str, int]:
    return {p.name: value for p, value in zip(signature.parameters, call, strict=True) if isinstance(value, int)}


def _start(array: Array, pointer: Pointer, numbers: dict[str, int]) -> int:
    return pointer.offset + array.width * numbers.get(array.first, 0)


def viewed(signature: Signature, call: Call, memory: dict[str, bytearray]) -> list[Any]:
    """The arguments as a model gets them."""
    numbers, arguments = numbers_of(signature, call), list[Any](call)
    for place, (array, pointer) in enumerate(zip(signature.parameters, call, strict=True)):
        if isinstance(array, Array) and isinstance(pointer, Pointer):
            start = _start(array, pointer, numbers)
            view: Any = memoryview(memory[pointer.buffer])[start : start + array.bytes_for(numbers)]
            arguments[place] = (view if array.output else view.toreadonly()).cast(array.code)
    return arguments


@functools.cache
def _model(intrinsic: Intrinsic, by_java: bool) -> Callable[[list[Any], int | None], object]:
    if by_java or not intrinsic.has_model:
        return lambda arguments, _: fallback.call(intrinsic, arguments)
    if "claimed" in inspect.signature(intrinsic.model).parameters:
        return lambda arguments, claimed: intrinsic.model(*arguments, claimed=claimed)
    return lambda arguments, _: intrinsic.model(*arguments)


def expected(intrinsic: Intrinsic, case: Case, got: Observed | None = None, *, by_java: bool = False) -> Observed:
    """The right outcome, with only the writable buffers. Where several are right, it is the nearest to `got`."""
    signature, right = intrinsic.signature, Observed([], case.memory())
    size, uses_java = sum(map(len, right.memory.values())), by_java or not intrinsic.has_model
    if uses_java:
        # Fetching a JDK and compiling must not count against the time of the call.
        fallback.start(intrinsic)
    with mistakes.blamed(intrinsic, "java" if uses_java else "model", size):
        for number, call in enumerate(case.calls):
            if LAST_RESULT in call:
                call = tuple(right.values[-1] if argument == LAST_RESULT else argument for argument in call)
            claimed = got.values[number] if got and got.values else None
            value = _model(intrinsic, by_java)(viewed(signature, call, right.memory), claimed)
            if signature.returns and isinstance(value, int):
                right.values.append(signed(value, signature.returns.bits))
            elif signature.returns or value is not None:
                raise ValueError(f"the model returns {value!r:.40}, but the signature is {signature}")
    if not uses_java:
        with mistakes.blamed(intrinsic, "after_last_call", size):
            intrinsic.after_last_call(right.memory)
    if got is not None:
        with mistakes.blamed(intrinsic, "allow", size):
            allow: Callable[[Case, Observed, Observed], object] = intrinsic.allow_in
            if allow(case, right, got) is not None:
                raise ValueError("allow() returns nothing: it copies what it accepts from `got` into `expected`")
            if len(right.values) != len(got.values) or not right.memory.keys() >= got.memory.keys():
                raise ValueError("allow() must leave one value for each call, and every buffer")
    return Observed(
        right.values, {buffer.name: right.memory[buffer.name] for buffer in case.buffers if buffer.writable}
    )


def difference(intrinsic: Intrinsic, case: Case, got: Observed) -> Difference | None:
    """None if callers would accept `got`, whose values are signed."""
    right = expected(intrinsic, case, got)
    bits = intrinsic.signature.returns.bits if intrinsic.signature.returns else 0
    for call, *values in zip(case.calls, right.values, got.values, strict=False):
        if values[0] != values[1]:
            wanted, seen = (f"{value % (1 << bits):0{bits // 4}x}" for value in values)
            given = "" if case.buffers else f"for {', '.join(f'{int(str(n)) % (1 << 64):#x}' for n in call)}: "
            return Difference(_diagnosis(intrinsic, case, got) or WRONG_RESULT, f"{given}expected {wanted}, got {seen}")
    for name, content in right.memory.items():
        if content != got.memory[name]:
            symptom = _diagnosis(intrinsic, case, got) or f"wrong {name}"
            return Difference(symptom, _first_row_that_differs(name, bytes(content), bytes(got.memory[name])))
    return None


def _diagnosis(intrinsic: Intrinsic, case: Case, got: Observed) -> str | None:
    with mistakes.blamed(intrinsic, "diagnose", case.length):
        return intrinsic.diagnose(case, got)


def _first_row_that_differs(name: str, right: bytes, got: bytes) -> str:
    row = next(at for at in range(0, max(len(right), len(got)), 16) if right[at : at + 16] != got[at : at + 16])
    return f"{name} from byte {row}: expected {right[row : row + 16].hex()}, got {got[row : row + 16].hex()}"


def require_published_answer(intrinsic: Intrinsic, recipe: Recipe, right: Observed) -> None:
    if recipe.given:
        with mistakes.blamed(intrinsic, "answer"):
            answer = intrinsic.answer(right)
        if not answer.startswith(recipe.given.answer):
            problem = (
                f"{recipe.given.source} has the answer {recipe.given.answer.hex()}, but the model gives {answer.hex()}"
            )
            raise mistakes.in_member(intrinsic, "vectors", problem[:300])


def require_agreement_with_java(intrinsic: Intrinsic, case: Case) -> None:
    """What the JDK's own Java does is right, so a model that rejects it would raise a false alarm."""
    if found := difference(intrinsic, case, expected(intrinsic, case, by_java=True)):
        problem = f"the model rejects what `java` gives on the host ({found.detail}), for {case.label}"
        raise mistakes.in_member(intrinsic, "model", problem)
