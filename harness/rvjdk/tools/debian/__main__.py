"""Fetches parts, named as `qemu` or `jdk:26`, with nothing of rvjdk but this package.

The Docker image fetches its tools this way, so that a change elsewhere in the source does not fetch them again.
"""

import sys

from rvjdk.base.errors import RvjdkError
from rvjdk.tools.debian import parts

try:
    for name, _, release in (word.partition(":") for word in sys.argv[1:]):
        if name == "jdk-source":
            parts.fetch(name, int(release), parts.upstream_version(parts.fetch("jdk", int(release)).version))
        else:
            parts.fetch(name, int(release) if release else None)
except RvjdkError as error:
    sys.exit(f"rvjdk: {error}")
