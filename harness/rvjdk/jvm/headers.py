"""Object headers: their size decides where an array's elements begin."""

from collections.abc import Mapping, Sequence

from rvjdk.jvm.target import Target, known_flags

_COMPACT = "UseCompactObjectHeaders"
_FLAGS = {"standard-headers": f"-XX:-{_COMPACT}", "compact-headers": f"-XX:+{_COMPACT}"}


def modes(target: Target) -> list[str]:
    """The kinds that this JDK has."""
    return list(_FLAGS) if _COMPACT in known_flags(target) else ["standard-headers"]


def flags(target: Target, mode: str) -> list[str]:
    return [_FLAGS[mode]] if mode in _FLAGS and _COMPACT in known_flags(target) else []


def other_flags(final_flags: Mapping[str, str]) -> list[str]:
    """Those for the kind that a JVM with these flags does not use; none if it has only one."""
    mode = {"true": "standard-headers", "false": "compact-headers"}.get(final_flags.get(_COMPACT, ""))
    return [_FLAGS[mode]] if mode else []


def size(target: Target, probed: Mapping[str, str]) -> int:
    """Of the header of an int[], in bytes. `probed` has the JVM's flags without the target's own arguments."""
    chosen = [argument for argument in target.jvm_args if argument in _FLAGS.values()]
    is_compact = chosen[-1] == _FLAGS["compact-headers"] if chosen else probed.get(_COMPACT) == "true"
    return 12 if is_compact else 16


def without_choice(arguments: Sequence[str]) -> list[str]:
    return [argument for argument in arguments if argument not in _FLAGS.values()]


def are_chosen(target: Target) -> bool:
    """By the user's own arguments."""
    return any(argument in _FLAGS.values() for argument in target.jvm_args)
