"""The options of a JVM in which guest/java/rvjdk/Far.java may stretch an array to 2 GiB."""

import re

from rvjdk.jvm.target import Target, known_flags

# G1 never moves a large array, and only marking and full collections look at its size. Nothing now starts those.
_FLAGS = ("-XX:+UseG1GC", "-Xms256m", "-XX:MetaspaceSize=256m", "-XX:+DisableExplicitGC", "-Drvjdk.mayStretch=true")
_ABOUT_THE_HEAP = re.compile(r"^-Xm[nsx]|^-Xcheck|^@|GC|G1|Heap|Metaspace|RAM|Flags=|OptionsFile=")


def flags(target: Target) -> list[str]:
    """A heap or a collector of the user's stays. The offsets into arrays then end at 16 MiB."""
    is_chosen = any(_ABOUT_THE_HEAP.search(word) for word in target.jvm_args if word.startswith(("-X", "@")))
    return [] if is_chosen or "G1HeapRegionSize" not in known_flags(target) else list(_FLAGS)
