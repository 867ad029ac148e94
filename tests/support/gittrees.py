"""A small git tree that looks like OpenJDK's."""

import subprocess

from rvjdk.tools.build import tree

GENERATOR = "src/hotspot/cpu/riscv/stubGenerator_riscv.cpp"
FILES = {
    "configure": "",
    tree.VERSION_FILE: "DEFAULT_VERSION_FEATURE=26\n",
    "make/autoconf/jvm-features.m4": "",
    GENERATOR: "void generate() {\n  __ addi(a0, a0, 1);\n}\n",
}


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, message, files):
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def create(folder, files=()):
    folder.mkdir()
    git(folder, "init", "--quiet")
    commit(folder, "Start", FILES | dict(files))
    return folder


def snapshot(folder):
    """Git's own files too."""
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.rglob("*") if file.is_file()}
