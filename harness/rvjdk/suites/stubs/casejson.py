"""A case of the stubs suite as JSON, with all its bytes."""

from typing import Any

from rvjdk.suites.stubs import pool
from rvjdk.suites.stubs.case import AT_END, AT_START, LAST_RESULT, Argument, Buffer, Case, Pointer, Storage

_PLACES = {AT_END: "end", AT_START: "start"}
_MOST_BUFFERS, _MOST_CALLS, _MOST_ARGUMENTS = 8, 64, 8


def to_json(case: Case) -> dict[str, Any]:
    buffers = [
        {
            "name": buffer.name,
            "storage": buffer.storage.name.lower(),
            "writable": buffer.writable,
            "place": _PLACES.get(buffer.place, buffer.place),
            "hex": pool.joined(buffer.pieces, case.seed).hex(),
        }
        for buffer in case.buffers
    ]
    head = {"label": case.label, "length": case.length, "seed": case.seed, "poison": case.poison}
    return {**head, "across_2_gib": case.across_2_gib, "calls": case.calls, "buffers": buffers}


def from_json(data: dict[str, Any]) -> Case:
    places = {name: place for place, name in _PLACES.items()}
    buffers = [
        Buffer(
            entry["name"],
            Storage[entry["storage"].upper()],
            [bytes.fromhex(entry["hex"])],
            bool(entry["writable"]),
            places.get(entry["place"]) or _within(entry["place"], range(4096), "place"),
        )
        for entry in data["buffers"]
    ]
    calls = [tuple(map(_argument, call)) for call in data["calls"]]
    _within(len(buffers), range(_MOST_BUFFERS + 1), "number of buffers")
    _within(len(calls), range(1, _MOST_CALLS + 1), "number of calls")
    _within(max(map(len, calls)), range(_MOST_ARGUMENTS + 1), "number of arguments")
    seed, poison = (
        _within(data["seed"], range(1 << 63), "seed"),
        _within(data["poison"], range(pool.REGIONS["ones"] + pool.SLACK), "poison"),
    )
    if (across := data.get("across_2_gib")) not in (None, *(buffer.name for buffer in buffers)):
        raise ValueError(f"across_2_gib names no buffer: {across!r}")
    return Case(str(data["label"]), int(data["length"]), buffers, calls, seed, poison, across)


def _argument(value: Any) -> Argument:
    ints = range(-(1 << 31), 1 << 31)
    if isinstance(value, list):
        return Pointer(value[0], _within(value[1], ints, "offset"))
    return LAST_RESULT if value == LAST_RESULT else _within(value, ints, "argument")


def _within(value: object, allowed: range, what: str) -> int:
    if not isinstance(value, int) or value not in allowed:
        raise ValueError(f"bad {what}: {value!r}")
    return value
