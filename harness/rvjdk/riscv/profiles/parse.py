"""From what a user types after a CPU (properties, TOML keys) to a profile."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from rvjdk.base.errors import BadInput, unknown
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles import isastring
from rvjdk.riscv.profiles.profile import USUAL_BLOCK_SIZE, Profile

_TRUE = ("on", "true", "yes", "1")
_FALSE = ("off", "false", "no", "0")
_FILLS = {
    "fill": ("tail_ones", "mask_ones"),
    "tail_fill": ("tail_ones",),
    "mask_fill": ("mask_ones",),
    "rvv_ta_all_1s": ("tail_ones",),
    "rvv_ma_all_1s": ("mask_ones",),
}
_SWITCHES = {"half_vl": "half_vl", "rvv_vl_half_avl": "half_vl", "detect": "detect"}
_ACCESS = ("misaligned_scalar", "misaligned_vector")
_FIXED = {"elen": "64", "vext_spec": "v1.0"}
_BLOCK_SIZES = [str(1 << power) for power in range(3, 13)]
_STRICT_QEMUS_ACCESS = re.compile(r"x_(misaligned_(?:scalar|vector))_(slow|trap)")
SETTINGS = ("vlen", "cboz_blocksize", *_FILLS, *_SWITCHES, *_ACCESS, *_FIXED)
_VECTOR_FIELDS = ("vlen", "tail_ones", "mask_ones", "half_vl", "misaligned_vector")


def configured(profile: Profile, settings: Iterable[tuple[str, object]], *, strict: bool = True) -> Profile:
    """Apply settings in order and validate. Unless `strict`, those that the CPU has no extension for are dropped."""
    given = [(key, str(raw).strip().lower()) for key, raw in settings]
    turned_off: set[str] = set()
    original, last = profile, dict(given)
    traps = "zicclsm" in last and not is_on("zicclsm", last["zicclsm"])
    profile = _without_contrary(profile, last)
    for key, value in given:
        if key in SETTINGS:
            profile = _with_setting(profile, key, value)
        elif access := _STRICT_QEMUS_ACCESS.fullmatch(key):
            if is_on(key, value):
                profile = _with_setting(profile, access[1], access[2])
        elif table.is_unemulated_property(key):
            continue
        elif not table.is_known(key):
            raise unknown(
                "extension or property",
                key,
                [*map(table.title, table.EXTENSIONS), *table.SHORTHANDS, *SETTINGS],
            )
        elif is_on(key, value):
            profile = replace(profile, extensions=profile.extensions.union(table.members(key)))
            turned_off -= set(table.members(key))
        elif key in (*table.BASE, "g"):
            raise BadInput(f"{key!r} cannot be turned off: the JDK needs all of rv64g")
        else:
            # What was only there by implication goes with the extension that implied it.
            kept = frozenset(table.essential(profile.extensions)).difference(table.members(key))
            profile = replace(profile, extensions=kept)
            turned_off |= set(table.members(key))
    for name in profile.extensions:
        if clash := turned_off & table.with_implied([name]):
            raise BadInput(f"{table.title(name)} includes {table.title(min(clash))}, which is turned off")
    table.check_requirements(profile.extensions)
    result = profile.normalised()
    baseline = original if original.has_vector else Profile()
    for name in _VECTOR_FIELDS if strict and not result.has_vector else ():
        if getattr(profile, name) not in (getattr(baseline, name), getattr(result, name)):
            raise BadInput("VLEN, fills, half_vl and misaligned_vector need V, which this CPU lacks")
    if traps:
        result = replace(result, misaligned_scalar="trap", misaligned_vector="trap").normalised()
    unmet = _unmet(last, result)
    if strict and "cboz_blocksize" in last and profile.cboz_blocksize != result.cboz_blocksize:
        unmet.append("cboz_blocksize, which needs Zicboz")
    notes = isastring.left_out_note(unmet)
    if lost := table.with_implied(original.extensions) - result.extensions - turned_off:
        notes.append(f"left out, along with what was turned off: {', '.join(map(table.title, table.essential(lost)))}")
    return replace(result, input_notes=(*result.input_notes, *notes))


def _without_contrary(profile: Profile, settings: Mapping[str, str]) -> Profile:
    """The CPU less what it has that the settings rule out. What the settings add themselves is checked later."""
    for key, value in settings.items():
        if key in table.EXTENSIONS and not is_on(key, value):
            had = table.with_implied(profile.extensions)
            kept = frozenset(name for name in had if key not in table.EXTENSIONS[name].requires)
            profile = replace(profile, extensions=kept)
    if is_on("zicclsm", settings.get("zicclsm", "off")):
        for unit in _ACCESS:
            if getattr(profile, unit) == "trap":
                profile = _with_setting(profile, unit, "slow")
    if is_on("zic64b", settings.get("zic64b", "off")):
        profile = replace(profile, cboz_blocksize=USUAL_BLOCK_SIZE)
    return profile


def _unmet(settings: Mapping[str, str], profile: Profile) -> list[str]:
    """The settings that do not hold on the CPU that they gave."""
    # These two say something about the CPU's settings, and not about its extensions.
    holds = {
        "zicclsm": "trap" not in (profile.misaligned_scalar, profile.misaligned_vector),
        "zic64b": profile.cboz_blocksize == USUAL_BLOCK_SIZE,
    }
    unmet = []
    for key, value in settings.items():
        if key in SETTINGS or _STRICT_QEMUS_ACCESS.fullmatch(key):
            continue
        if table.is_unemulated_property(key):
            if f"{key}={'on' if value in _TRUE else value}" not in table.USUAL_PROPERTIES:
                unmet.append(f"{key}={value}")
        elif key in holds:
            if holds[key] != is_on(key, value):
                unmet.append(f"{key}={value}")
        elif is_on(key, value):
            unmet += map(table.title, table.left_out([key], profile.extensions))
        elif key not in table.GROUPS and table.is_had(key, profile.extensions):
            unmet.append(f"{key}={value}")
    return unmet


def properties(texts: Iterable[str]) -> list[tuple[str, object]]:
    """`zvkned=on` and its like, as settings. A bare name means on."""
    pairs = [text.lower().partition("=") for text in texts if text.strip()]
    return [
        (table.usual_name(key.strip().replace("-", "_")), value if equals else "on") for key, equals, value in pairs
    ]


def _with_setting(profile: Profile, key: str, value: str) -> Profile:
    changes: dict[str, object]
    if key == "vlen":
        changes = {"vlen": isastring.vlen(value)}
    elif key == "cboz_blocksize":
        if value not in _BLOCK_SIZES:
            raise BadInput(
                f"{key!r} must be a power of two from {_BLOCK_SIZES[0]} to {_BLOCK_SIZES[-1]}, not {value!r}"
            )
        changes = {key: int(value)}
    elif key in _FILLS:
        if value not in (*_TRUE, *_FALSE, "ones", "undisturbed"):
            raise BadInput(f"{key!r} must be ones or undisturbed, not {value!r}")
        changes = dict.fromkeys(_FILLS[key], value in (*_TRUE, "ones"))
    elif key in _SWITCHES:
        changes = {_SWITCHES[key]: is_on(key, value)}
    elif key in _ACCESS:
        if value not in ("fast", "slow", "trap", "trapping"):
            raise BadInput(f"{key!r} must be fast, slow or trap, not {value!r}")
        changes = {key: value.removesuffix("ping")}
    elif value == _FIXED[key]:
        changes = {}
    else:
        raise BadInput(f"{key!r} must be {_FIXED[key]}, not {value!r}")
    return replace(profile, **changes)  # type: ignore[arg-type]


def is_on(key: str, value: str) -> bool:
    if value not in (*_TRUE, *_FALSE):
        raise BadInput(f"{key!r} must be on or off, not {value!r}")
    return value in _TRUE
