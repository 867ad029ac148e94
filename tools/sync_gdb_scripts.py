"""Refreshes the files that gdb-scripts/ takes from the package, so that the folder works alone on a board."""

from pathlib import Path

from rvjdk.debug import table

ROOT = Path(__file__).resolve().parent.parent
DECODER = ROOT / "harness/rvjdk/riscv/decoder"
SCRIPTS = ROOT / "gdb-scripts/rvjdk_gdb"


def wanted_files() -> dict[Path, str]:
    """The content of each, by its path within the scripts' package."""
    decoder = {Path("decoder", source.name): source.read_text() for source in DECODER.glob("*.py")}
    return {**decoder, Path("routines.json"): table.as_json()}


def stale_files(scripts: Path = SCRIPTS) -> list[Path]:
    """Those that are missing, different, or left over."""
    wanted = wanted_files()
    names = {*wanted, *(file.relative_to(scripts) for file in scripts.glob("decoder/*.py"))}
    present = {name: (scripts / name).read_text() for name in names if (scripts / name).exists()}
    return sorted(name for name in names if present.get(name) != wanted.get(name))


def main(scripts: Path = SCRIPTS) -> None:
    wanted = wanted_files()
    for name in stale_files(scripts):
        file = scripts / name
        if name in wanted:
            file.parent.mkdir(exist_ok=True)
            file.write_text(wanted[name])
            print(f"Wrote {file}")
        else:
            file.unlink()
            print(f"Removed {file}")


if __name__ == "__main__":
    main()
