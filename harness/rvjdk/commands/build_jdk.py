"""Cross-build a riscv64 JDK and print its folder. Only what changed since the last build is compiled.

With no options this builds the OpenJDK tree that you are in. Outside one, or with --patch, it starts from
`--jdk patched`: Debian's JDK 26 source with the series in jdk-patches/.
`rvjdk source DIR` gives you that source to edit. Whatever follows -- goes to configure, and outranks rvjdk's options.

examples:
  rvjdk build-jdk --debug
  rvjdk check --jdk "$(rvjdk build-jdk --patch my-stub.patch)" --cpu vcrypto
  rvjdk build-jdk --source ~/jdk --boot-jdk /opt/jdk-26
  rvjdk build-jdk --source ~/jdk -- --with-jvm-features=zgc --enable-warnings-as-errors
"""

import argparse
import os
import sys
from pathlib import Path

from rvjdk.base.errors import RvjdkError
from rvjdk.tools import failed_build, jdk_choice
from rvjdk.tools.build import Request, build


def absolute_path(text: str) -> Path:
    if not text.strip():
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path's raises on an unknown user)


def add_patch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--patch", metavar="FILE", type=absolute_path, action="append", default=[], help="also apply this -p1 patch")
    add("--no-series", action="store_true", help="leave out the series: only --patch is applied")


def add_configure_option(parser: argparse.ArgumentParser) -> None:
    text = "build with this option of configure; write it as --configure=--with-..."
    parser.add_argument("--configure", metavar="OPTION", action="append", default=[], help=text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_patch_options(parser)
    add = parser.add_argument
    add("--source", metavar="DIR", type=absolute_path, help="build this OpenJDK tree, without the series")
    add("--boot-jdk", metavar="DIR", type=absolute_path, help="the host JDK to build with (default: Debian's)")
    add("--debug", action="store_true", help="build fastdebug: with assertions, lines and types")
    add_configure_option(parser)


def run(args: argparse.Namespace) -> int:
    failed_build.forget()
    try:
        home = build(_request(args))
    except RvjdkError as error:
        failed_build.remember(error)
        raise
    sys.stdout.buffer.write(os.fsencode(home) + b"\n")
    return 0


def _request(args: argparse.Namespace) -> Request:
    # A patch that is given in a tree was most likely made from it, so that it would not apply there.
    if not (args.source or args.patch or args.no_series) and (here := jdk_choice.choose_source(None, None)):
        args.source = here.folder
        args.preface.show(here.title)
    args.preface.show()
    return Request(
        patches=tuple(args.patch),
        series=not args.no_series,
        source=args.source and Path(os.path.realpath(args.source)),
        boot_jdk=args.boot_jdk and Path(os.path.realpath(args.boot_jdk)),
        debug=args.debug,
        configure=(*args.configure, *args.rest),
    )
