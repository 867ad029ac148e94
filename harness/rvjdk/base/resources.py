"""Where the data folders are, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
GUEST = PACKAGE / "jvm/guest"


def data_folder(name: str) -> Path:
    """One of the repository's top-level data folders, such as `qemu`."""
    installed = PACKAGE / "data" / name
    return installed if installed.is_dir() else PACKAGE.parent.parent / name
