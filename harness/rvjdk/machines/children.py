"""Lets an emulated JVM start other JVMs, on a host that cannot execute riscv64 programs.

The JVM is told that its java.home is a folder of links to the real JDK, in which each program is a script that starts
the real one with the right emulator and flags. That needs no compiler, and works through a shell in between too.
"""

import shlex
from dataclasses import dataclass
from pathlib import Path

from rvjdk.base import cache

# bash, because dash drops variables with names such as a.b. With -p it reads no start-up file.
# With LD_LIBRARY_PATH set, the launcher may execute itself again. QEMU takes options from QEMU_*.
_EMULATED = '#!/bin/bash -p\nunset LD_LIBRARY_PATH "${!QEMU_@}"\n'
_NATIVE = "#!/bin/sh\n"
_SPAWN_HELPER = Path("lib/jspawnhelper")


@dataclass(frozen=True)
class JavaHome:
    """Give `flags` to the first JVM. Those that it starts from `folder` get them by themselves."""

    folder: Path
    flags: list[str]


def java_home(home: Path, emulator: list[str], flags: list[str]) -> JavaHome:
    """`emulator` is the command line before a riscv64 program: empty inside a guest, which needs only the flags."""
    opened = [home / "bin", home / "lib"]
    entries = sorted(path for folder in (home, *opened) for path in folder.iterdir() if path not in opened)
    programs = [path for path in entries if _is_program(path.relative_to(home))]
    header = _EMULATED if emulator else _NATIVE
    stand_in = cache.root() / "homes" / cache.key_of(entries, header, emulator, flags)
    all_flags = [*flags, f"-Djava.home={stand_in}"]

    def build(folder: Path) -> None:
        for real in entries:
            own = folder / real.relative_to(home)
            own.parent.mkdir(exist_ok=True)
            if real in programs:
                command = shlex.join([*emulator, str(real), *_as_arguments_of(real, all_flags)])
                own.write_text(f'{header}exec {command} "$@"\n', errors="surrogateescape")
                own.chmod(0o755)
            else:
                own.symlink_to(real)

    return JavaHome(cache.build_once(stand_in, build), all_flags)


def _is_program(path: Path) -> bool:
    return path == _SPAWN_HELPER or (path.parent.name == "bin" and not path.suffix)


def _as_arguments_of(program: Path, flags: list[str]) -> list[str]:
    if program.name == "java":
        return flags
    if program.name == _SPAWN_HELPER.name:
        return []
    return [f"-J{flag}" for flag in flags]
