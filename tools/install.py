"""Makes .venv and installs rvjdk into it or, with --dev, adds the tools for development.

It uses the standard library alone, since nothing else is there yet.
"""

import fcntl
import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin/python"
PIP_INSTALL = ("install", "--quiet", "--no-cache-dir", "--disable-pip-version-check", "--no-deps", "--no-compile")
# Half of all the source, and nothing that rvjdk imports.
NOT_IMPORTED = "/(SelfTest|pygments/lexers|pip|setuptools)/"


def locked_versions() -> tuple[list[str], list[str]]:
    """Those to run rvjdk, and those for development."""
    first, _, second = (ROOT / "requirements.lock").read_text().partition("# For development\n")
    return [line for line in first.splitlines() if not line.startswith("#")], second.splitlines()


def find_pip_wheel(scratch: Path) -> Path:
    """ensurepip would install this wheel too, in five seconds."""
    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR")]
    if (ensurepip := importlib.util.find_spec("ensurepip")) and ensurepip.origin:
        folders.append(Path(ensurepip.origin).with_name("_bundled"))
    for folder in filter(None, folders):
        if wheels := sorted(Path(folder).glob("pip-*.whl")):
            return wheels[-1]
    # Debian's Python comes without it, and installing python3-venv would need root.
    print("This Python has no pip; borrowing one with apt ...", flush=True)
    subprocess.run(["apt-get", "download", "python3-pip-whl"], cwd=scratch, check=True)
    subprocess.run(["dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch], check=True)
    return next(scratch.rglob("pip-*.whl"))


def install_rvjdk() -> None:
    print("Installing rvjdk and its Python libraries into .venv ...", flush=True)
    if PYTHON.resolve() != Path(sys.executable).resolve() or not (VENV / "bin/activate").exists():
        venv.create(VENV, symlinks=True)
    with tempfile.TemporaryDirectory(dir=VENV) as scratch:
        pip: list[str | Path] = ["-m", "pip", *PIP_INSTALL]
        if not (VENV / "bin/pip").exists():
            wheel = find_pip_wheel(Path(scratch))
            pip = [wheel / "pip", *PIP_INSTALL, wheel]
        run_python(*pip, *locked_versions()[0])
    run_python("-m", "pip", *PIP_INSTALL, "--no-build-isolation", "--editable", ROOT)
    compile_bytecode()


def install_tools() -> None:
    print("Installing the tools for development into .venv ...", flush=True)
    run_python("-m", "pip", *PIP_INSTALL, *locked_versions()[1])
    compile_bytecode()


def compile_bytecode() -> None:
    """pip would do it on one core. Where PYTHONDONTWRITEBYTECODE is set, each process would otherwise do it again."""
    command = [PYTHON, "-m", "compileall", "-qq", "-j0", "-x", NOT_IMPORTED, VENV / "lib", ROOT / "harness"]
    # As with pip, a file that does not compile is no failure: it may be meant for another Python.
    subprocess.run(list(map(str, command)), check=False)


def run_python(*arguments: str | Path) -> None:
    # pip starts much sooner with bytecode of its own.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if status := subprocess.run([PYTHON, *arguments], env=environment).returncode:
        sys.exit(f"set-up failed: pip exited with status {status}")


def once(stamp: Path, install: Callable[[], None]) -> None:
    VENV.mkdir(exist_ok=True)
    before = stamp.exists() and stamp.stat().st_mtime_ns
    fcntl.flock(os.open(VENV, os.O_RDONLY), fcntl.LOCK_EX)
    # Another `make` may have done the work while this one waited for the lock.
    if before == (stamp.exists() and stamp.stat().st_mtime_ns):
        install()
        stamp.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("rvjdk needs Python 3.11 or later: name one with `make PYTHON=python3.11`")
    try:
        if sys.argv[1:] == ["--dev"]:
            once(VENV / "installed-dev", install_tools)
        else:
            once(VENV / "installed", install_rvjdk)
    except subprocess.CalledProcessError as error:
        sys.exit(f"set-up failed: `{' '.join(map(str, error.cmd))}` exited with status {error.returncode}")


if __name__ == "__main__":
    main()
