"""What the user chose for a build: its debug level and their own options for configure, which outrank rvjdk's."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rvjdk.base.errors import BadInput

_USUAL_LEVELS = ("release", "fastdebug")
_OPTION = re.compile(r"--?(enable|disable|with|without)-([\w-]+)(?:=(.*))?", re.S)
_FEATURE = re.compile(r"jvm-feature-(.*)|(cds|dtrace)")
# Any other option may change the class library or its native code.
_FOR_HOTSPOT_ALONE = re.compile(
    rf"jvm-features|{_FEATURE.pattern}|debug|debug-level|native-debug-symbols|hotspot-build-time|jvm-variants"
    r"|warnings-as-errors|precompiled-headers|ccache|jobs|num-cores|memory-size|log"
)
_BUILDS_NOTHING = re.compile(r"-h|--?he?l?p?(=.*)?|-V|--?version|-n|--?no-create")
_TARGET = re.compile(r"--openjdk-target=(?!riscv64-)")


@dataclass(frozen=True)
class Choices:
    level: str
    options: tuple[str, ...]
    """Without those that only chose a usual level, so that `--debug` and `--enable-debug` share their builds."""

    @property
    def is_debug(self) -> bool:
        """Whether HotSpot has its assertions."""
        return self.level in ("fastdebug", "slowdebug")

    @property
    def symbols(self) -> str:
        return _last_value(self.options, "native-debug-symbols") or ("internal" if self.is_debug else "none")

    @property
    def beyond_hotspot(self) -> list[str]:
        return [option for option in self.options if not _FOR_HOTSPOT_ALONE.fullmatch(_parse(option)[0])]

    def add_features(self, left_out: Iterable[str]) -> list[str]:
        """The options, and then one that also turns off each of these features that the user does not name."""
        given = (_last_value(self.options, "jvm-features") or "").replace(",", " ").split()
        named = {feature.removeprefix("-") for feature in given}
        for option in self.options:
            if found := _FEATURE.fullmatch(_parse(option)[0]):
                named.add(found[1] or found[2])
        features = [*(f"-{name}" for name in left_out if name not in named), *given]
        others = [option for option in self.options if _parse(option)[0] != "jvm-features"]
        return [f"--with-jvm-features={','.join(features)}", *others]


def read_choices(debug: bool, options: Sequence[str]) -> Choices:
    level, kept = "fastdebug" if debug else "release", []
    for option in options:
        name, value = _parse(option)
        _require_supported(option, name, value)
        if name == "debug" and value in ("yes", "no"):
            level = "fastdebug" if value == "yes" else "release"
        elif name == "debug-level":
            level = value
        else:
            kept.append(option)
    if level not in _USUAL_LEVELS:
        kept.append(f"--with-debug-level={level}")
    return Choices(level, tuple(kept))


def _require_supported(option: str, name: str, value: str) -> None:
    if not re.match(r"-|\w+=", option):
        raise BadInput(f"configure takes --NAME, --NAME=VALUE or VARIABLE=VALUE, not {option!r}")
    if _BUILDS_NOTHING.fullmatch(option):
        raise BadInput(
            f"with {option}, configure would prepare no build: run your tree's own `bash configure {option}`"
        )
    if _TARGET.match(option) or (name == "jvm-variants" and value != "server"):
        raise BadInput(f"{option}: rvjdk builds only the server JVM for riscv64")


def _parse(option: str) -> tuple[str, str]:
    """As autoconf does: --disable-X and --without-X give X the value `no`."""
    if not (found := _OPTION.fullmatch(option)):
        return "", ""
    default = "yes" if found[1] in ("enable", "with") else "no"
    return found[2].replace("_", "-"), default if found[3] is None else found[3]


def _last_value(options: Sequence[str], name: str) -> str | None:
    return dict(map(_parse, options)).get(name)
