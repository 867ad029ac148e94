"""From what a user types after a CPU (properties, TOML keys) to a profile."""

from collections.abc import Iterable
from dataclasses import replace

from rvjdk.base.errors import BadInput, unknown
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles import isastring
from rvjdk.riscv.profiles.profile import Profile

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
SETTINGS = ("vlen", *_FILLS, *_SWITCHES, *_ACCESS, *_FIXED)
_VECTOR_FIELDS = ("vlen", "tail_ones", "mask_ones", "half_vl", "misaligned_vector")


def configured(profile: Profile, settings: Iterable[tuple[str, object]], *, strict: bool = True) -> Profile:
    """Apply settings in order and validate. Unless `strict`, vector settings on a CPU without V are dropped."""
    turned_off: set[str] = set()
    original = profile
    traps = False
    for key, raw in settings:
        value = str(raw).strip().lower()
        if key in SETTINGS:
            profile = _with_setting(profile, key, value)
        elif table.is_ignored_property(key):
            continue
        elif key == "zicclsm":
            traps = not is_on(key, value)
        elif key in table.UNEMULATED:
            if is_on(key, value):
                profile = replace(profile, input_notes=(*profile.input_notes, isastring.left_out_note(key)))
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
        return replace(result, misaligned_scalar="trap", misaligned_vector="trap").normalised()
    return result


def properties(texts: Iterable[str]) -> list[tuple[str, object]]:
    """`zvkned=on` and its like, as settings. A bare name means on."""
    pairs = [text.lower().partition("=") for text in texts if text.strip()]
    return [(key.strip().replace("-", "_"), value if equals else "on") for key, equals, value in pairs]


def _with_setting(profile: Profile, key: str, value: str) -> Profile:
    changes: dict[str, object]
    if key == "vlen":
        changes = {"vlen": isastring.vlen(value)}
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
