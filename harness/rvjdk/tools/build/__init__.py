"""Cross-building a riscv64 JDK from the patch series, a user's patches or a user's tree."""

from pathlib import Path

from rvjdk.tools.build.builder import Request, build, compiled_files
from rvjdk.tools.build.diagnosis import CompileError

__all__ = ["CompileError", "Request", "build", "compiled_files", "patched_jdk"]


def patched_jdk() -> Path:
    """The home of `--jdk patched`. When nothing has changed, this only reads the patches."""
    return build(Request())
