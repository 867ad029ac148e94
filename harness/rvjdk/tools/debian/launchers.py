"""Scripts for javac and the like. A JRE has their modules, and lacks only the programs that start them."""

import shlex
from collections.abc import Mapping
from pathlib import Path

# As with the real programs, an argument -Jx gives x to the JVM.
_SCRIPT = """\
#!/bin/sh
left=$#
for word; do case $word in -J*) set -- "$@" "${{word#-J}}";; esac; done
set -- "$@" -m {main}
while [ $left -gt 0 ]; do
    case $1 in -J*) ;; *) set -- "$@" "$1";; esac
    shift
    left=$((left - 1))
done
exec {java} -Dapplication.home={home} --add-modules=ALL-DEFAULT "$@"
"""


def write(root: Path, final_root: Path, mains: Mapping[str, str]) -> None:
    """Into the JRE under `root`, for use once that has moved to `final_root`. `mains` has each MODULE/CLASS."""
    for name, main in mains.items():
        home = next(root.glob("usr/lib/jvm/*/release")).parent.resolve()
        final = final_root / home.relative_to(root.resolve())
        text = _SCRIPT.format(main=main, java=shlex.quote(f"{final}/bin/java"), home=shlex.quote(str(final)))
        (home / "bin" / name).write_text(text, errors="surrogateescape")
        (home / "bin" / name).chmod(0o755)
