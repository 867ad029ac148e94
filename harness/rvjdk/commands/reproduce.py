"""Write a failing case as a reproducer that needs no rvjdk, and run it.

--out gets Reproducer.java, which is also a jtreg test; run.sh, which has the JVM flags and QEMU's -cpu and takes the
java command as its arguments; and bug-report.md, a draft. Where Java cannot show the fault, rvjdk says why, and the
draft has the instruction and the case.

examples:
  rvjdk reproduce --case rvjdk-out/cases/updateBytesCRC32-640-5f1c22ab.json --out crc32-bug
  crc32-bug/run.sh qemu-riscv64 -L /usr/riscv64-linux-gnu ~/jdk-riscv64/bin/java

exit status:
  0  the files were written, with or without Java
  2  bad usage or input: also a case that passes
  3  rvjdk, QEMU or the host failed
"""

import argparse
import shlex
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from rvjdk.base import policy, ui
from rvjdk.base.errors import BadInput, unwritable
from rvjdk.commands import options, tree_output
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.report.paths import short_path
from rvjdk.reproduce import bundle, draft, reproducer
from rvjdk.reproduce.candidates import Finder
from rvjdk.results import Kind
from rvjdk.suites import casefile
from rvjdk.suites.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--case", metavar="FILE", type=options.path, required=True, help="a case that a check saved")
    add("--out", metavar="DIR", type=options.path, required=True, help="a new or empty folder for the reproducer")
    options.add_jdk(parser, "the case's")
    add("--cpu", help="a name, an ISA string, a cpuinfo file or QEMU's form (default: the case's)")
    add("--qemu", metavar="PATH", help="your own qemu-riscv64 (default: Debian's)")
    options.add_intrinsics(parser)
    parser.set_defaults(backend="user", image=None, memory=None, profiles=[], jvm_arg=[])


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    options.load_intrinsics(args)
    saved, out = casefile.load(args.case), args.out.resolve()
    if isinstance(saved.case, LargeCase):
        raise BadInput(f"{args.case} is a call on sparse memory, which Java lacks: replay it with `rvjdk check --case`")
    if out.exists() and not (out.is_dir() and tree_output.is_unused(out)):
        raise BadInput(f"--out {args.out} is in the way: give a new or empty folder")
    # Only a misaligned access needs the strict QEMU to show, and a reader has the plain one.
    if args.qemu is None and not saved.failure.startswith(Kind.MISALIGNED):
        args.qemu = "debian"
    options.follow_case(args, saved.origin)
    args.qemu = args.qemu or "debian"
    args.cpu = args.cpu or saved.origin.cpu
    profile = options.one_cpu(args)
    with tempfile.TemporaryDirectory(prefix="rvjdk-") as scratch:
        context = Context.start(options.target_spec(args, args.jvm_arg), Path(scratch), seed=saved.origin.seed)
        context = replace(context, cpu_arguments={profile.name: profile.spec})
        ui.notice("Replaying the case, and looking for the same fault through Java ...")
        finder = Finder(context, profile, saved)
        made = reproducer.make_reproducer(finder, context, profile)
        shutil.copyfile(args.case, made.folder / draft.CASE)
        try:
            shutil.copytree(made.folder, out, dirs_exist_ok=True)
        except OSError as error:
            raise unwritable(f"--out {args.out}", error) from error
    show, place = ui.output.print, Path(short_path(str(out)))
    show(finder.title)
    if made.failure:
        show(f"The reproducer works. It fails on JDK {context.target.jdk.version}, and passes with the intrinsic off:")
        show(f"  {made.failure}")
        show(f"Run it with: {shlex.quote(str(place / bundle.SCRIPT))} qemu-riscv64 -L SYSROOT JDK/bin/java")
    else:
        show(f"Java cannot show this fault, because {made.why_not}.")
        show("\n".join(f"  {line}" for line in finder.fault.detail.splitlines()))
    show(policy.bar_from_upstream(draft.MATERIAL))
    show(f"The draft of a bug report is {place / draft.FILE}, and the case is {place / draft.CASE}.")
    return 0
