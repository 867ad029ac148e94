"""A folder that jtreg and JMH take for a JDK. Its bin/java starts QEMU, and keeps each JVM's evidence apart."""

import itertools
import os
import re
import shlex
import shutil
import signal
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache, process
from rvjdk.base.log import ignoring
from rvjdk.jvm import guestcode, watched
from rvjdk.jvm.target import Target
from rvjdk.machines.system.image import INIT
from rvjdk.machines.trace import TRACE_FILE, TRAPS_VARIABLE
from rvjdk.riscv.profiles import Profile

TURNS_FILE = "turns.txt"
"""A JVM that makes several runs adds a line to this file of its folder after each."""
# The trace goes to a descriptor, and % is doubled for the JVM, because both take a % in a path for a pattern.
# A test in a system-mode guest or on a board runs this script there, to start a child JVM.
_SCRIPT = """\
#!/bin/sh
unset LD_LIBRARY_PATH
{shortcut}
{bypass}
n=1
[ -z "${traps}" ] || {{ n=${{RVJDK_LAUNCH:-1}} && mkdir -p {launches}; }}
until [ ! -d {launches}/$n ] && mkdir {launches}/$n 2>/dev/null; do
    n=$((n + 1))
    [ $n -lt 100000 ] || exit 97
done
here={launches}/$n
export RVJDK_LAUNCH=$n
printf '%s\\n' "$@" >"$here/arguments.txt"
set -- {java} -agentpath:{agent}="$here" -Drvjdk.folder="$here" -XX:ErrorFile={escaped_launches}/$n/hs_err.log "$@"
{hook}
[ ! -e /{init} ] && [ -z "${traps}" ] || exec "$@"
echo $$ >"$here/pid"
exec {emulator} "$@" 9>"$here/{trace}"
"""
# Before each test jtreg asks the JDK for its version and modules, which takes longer than many a test.
# An answer's first line is a checksum, so one that is cut off or damaged is asked for again.
_REMEMBERED_ANSWERS = """\
case "$*" in
    *.GetSystemProperty" java.specification.version") echo java.specification.version={release}; exit;;
    *.GetJDKProperties*" --modules=boot-layer") question=boot-layer;;
    *.GetJDKProperties*" --modules=all-system") question=all-system;;
    -version) question=version;;
    *) question=;;
esac
if [ -n "$question" ] && [ -z "${traps}" ] && [ ! -d {launches}/1 ]; then
    answer={answers}/$question.summed file= sum= text=
    for argument; do case $argument in --output-file=*) file=${{argument#*=}};; esac; done
    {{ read -r sum; text=$(cat); }} 2>/dev/null <"$answer"
    modules={modules}
    if [ $question = all-system ] && [ -n "$modules" ]; then
        text="jtreg.modules=$modules"
    elif [ "$sum" != "$(printf %s "$text" | cksum)" ]; then
        text=$(timeout --foreground 600 {emulator} {java} "$@" 2>&1 9>/dev/null) || {{ echo "$text"; exit 1; }}
        [ -z "$file" ] || text=$(cat "$file") || exit 1
        {{ printf %s "$text" | cksum; printf '%s\\n' "$text"; }} >"$answer.$$" && mv "$answer.$$" "$answer" ||
            rm -f "$answer.$$"
    fi
    [ -z "$file" ] || exec >"$file"
    printf '%s\\n' "$text"
    exit
fi"""


def _java(target: Target, profile: Profile, flags: list[str]) -> str:
    return shlex.join([str(target.jdk.java), *watched.base_flags(target, profile), *flags])


def _remembered_answers(target: Target, profile: Profile, flags: list[str], words: dict[str, str]) -> str:
    """They are kept by the user's own arguments, but for native agents. One that may name a file keeps none."""
    arguments = tuple(word for word in target.jvm_args if not word.startswith(("-Drvjdk.", "-agentpath:")))
    if any("/" in word or not word.startswith("-") for word in arguments):
        return ""
    answers = cache.root() / "probes" / target.key / "jtreg"
    if arguments:
        answers /= cache.key_of(arguments)
    answers.mkdir(parents=True, exist_ok=True)
    # jlink lists an image's modules. An exploded build has no such line, and is asked.
    listed = re.search(r'(?m)^MODULES="([\w. ]+)"$', (target.jdk.home / "release").read_text(errors="replace"))
    return _REMEMBERED_ANSWERS.format(
        **{**words, "java": _java(replace(target, jvm_args=arguments), profile, flags)},
        answers=shlex.quote(str(answers)),
        release=target.jdk.release,
        modules=shlex.quote(listed[1] if listed and not arguments else ""),
    )


class Launcher:
    def __init__(
        self,
        target: Target,
        profile: Profile,
        emulator: list[str],
        folder: Path,
        flags: list[str],
        hook: str = "",
        *,
        for_jtreg: bool = False,
        bypass: str = "",
    ) -> None:
        """`emulator` is the machine's launcher. `hook` is shell code that sees each JVM's command as "$@".

        `bypass` is shell code that sees only the tool's arguments, and may run another program on them.
        """
        self.home = folder / "jdk"
        self._launches = folder / "jvms"
        self._launches.mkdir(parents=True)
        self._clocks: dict[tuple[Path, int], process.Stopwatch] = {}
        # The JDK's helper for starting processes is a riscv64 program, which the host cannot execute.
        flags = ["-Djdk.lang.Process.launchMechanism=FORK", *flags]
        words = {
            "launches": shlex.quote(str(self._launches)),
            "emulator": shlex.join(emulator),
            "traps": TRAPS_VARIABLE,
            "java": _java(target, profile, flags),
        }
        script = _SCRIPT.format(
            **words,
            shortcut=_remembered_answers(target, profile, flags, words) if for_jtreg else "",
            escaped_launches=shlex.quote(str(self._launches).replace("%", "%%")),
            hook=hook,
            bypass=bypass,
            init=INIT,
            agent=shlex.quote(str(guestcode.agent())),
            trace=TRACE_FILE,
        )
        java = self.home / "bin/java"
        java.parent.mkdir(parents=True)
        java.write_text(script, errors="surrogateescape")
        java.chmod(0o755)
        (self.home / "release").symlink_to(target.jdk.home / "release")

    def launches(self) -> list[Path]:
        """The folder of each JVM started so far, in order."""
        return sorted(self._launches.iterdir(), key=lambda folder: int(folder.name))

    def forget(self) -> None:
        """Drop the JVMs so far, before the same work starts again."""
        for folder in self.launches():
            shutil.rmtree(folder)
        self._clocks.clear()

    def share_traces(self) -> None:
        """A child JVM inside a system-mode guest is in the trace of the JVM that started it."""
        for earlier, later in itertools.pairwise(self.launches()):
            if not (later / TRACE_FILE).exists() and (earlier / TRACE_FILE).exists():
                (later / TRACE_FILE).hardlink_to(earlier / TRACE_FILE)

    def kill_overdue(self, timeout: float) -> None:
        """End each JVM that has run for too long, and leave a file `hung` in its folder. Call it often."""
        for folder in self.launches():
            with ignoring(OSError, ValueError):
                pid = int((folder / "pid").read_text())
                # The number may have gone to another process since.
                is_running = os.fsencode(f"={folder}\0") in Path(f"/proc/{pid}/cmdline").read_bytes()
                # The limit is for each of its runs.
                turn = (folder / TURNS_FILE).stat().st_size if (folder / TURNS_FILE).exists() else 0
                if is_running and self._clocks.setdefault((folder, turn), process.Stopwatch()).read(pid) > timeout:
                    os.kill(pid, signal.SIGKILL)
                    (folder / "hung").touch()
