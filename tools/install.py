"""Makes .venv and installs rvjdk into it. It uses the standard library alone, since nothing else is there yet."""

import fcntl
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
STAMP = VENV / "installed"


def pip_command(scratch: Path) -> list[str]:
    python = str(VENV / "bin/python")
    if subprocess.run([python, "-m", "ensurepip"], capture_output=True).returncode == 0:
        return [python, "-m", "pip"]
    # Debian's Python comes without ensurepip, and installing python3-venv would need root.
    print("This Python has no pip; borrowing one with apt ...", flush=True)
    subprocess.run(["apt-get", "download", "python3-pip-whl"], cwd=scratch, check=True)
    subprocess.run(["dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch], check=True)
    return [python, str(next(scratch.rglob("pip-*.whl")) / "pip")]


def install() -> None:
    print("Installing rvjdk and its Python libraries into .venv ...", flush=True)
    venv.create(VENV, symlinks=True)
    with tempfile.TemporaryDirectory(dir=VENV) as scratch:
        pip = [*pip_command(Path(scratch)), "install", "--quiet", "--no-cache-dir", "--disable-pip-version-check"]
        subprocess.run([*pip, "--requirement", ROOT / "requirements.lock"], check=True)
        subprocess.run([*pip, "--no-build-isolation", "--no-deps", "--editable", ROOT], check=True)
    STAMP.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("rvjdk needs Python 3.11 or later: name one with `make PYTHON=python3.11`")
    VENV.mkdir(exist_ok=True)
    before = STAMP.exists() and STAMP.stat().st_mtime_ns
    fcntl.flock(os.open(VENV, os.O_RDONLY), fcntl.LOCK_EX)
    # Another `make` may have done the work while this one waited for the lock.
    if before == (STAMP.exists() and STAMP.stat().st_mtime_ns):
        try:
            install()
        except subprocess.CalledProcessError as error:
            sys.exit(f"set-up failed: `{' '.join(map(str, error.cmd))}` exited with status {error.returncode}")


if __name__ == "__main__":
    main()
