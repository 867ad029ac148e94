"""Check a JDK's crypto and checksum intrinsics on emulated CPUs, or on a board.

With no options, this runs the suites `stubs`, `api` and `timing` over the matrix `auto`. Inside an OpenJDK tree it
builds and checks that tree, and elsewhere Debian's JDK. What follows -- goes to pytest.

examples:
  rvjdk check
  rvjdk check --source ~/jdk --stub counterMode_AESCrypt
  rvjdk check --jdk build/linux-riscv64-server-release
  rvjdk check --jdk ~/jdk/build/riscv64 --matrix quick
  rvjdk check --jdk patched --stub core --expect core
  rvjdk check --jdk ~/jdk --intrinsics my_stub.py --stub my_stub
  rvjdk check --cpu rv64gcv,vlen=256,fill=ones --stub updateBytesCRC32
  rvjdk check --stub library --cpu rva23
  rvjdk check --suite flags --cpu visionfive2
  rvjdk check --qemu debian --cpu v256-strict
  rvjdk check --matrix core --suite jtreg --group aes,ghash
  rvjdk check --backend system --suite stubs,api,kernel --cpu vcrypto
  rvjdk check --board k3 --suite stubs,api,timing,jtreg,kernel
  rvjdk check --matrix full --suite stubs --shard 2/8 --out shard-2 --resume
  rvjdk check --suite jtreg -- -k TestGHASH -x

exit status:
  0  all that was asked for was judged, and nothing is wrong but what a released JDK has
  1  the JDK is wrong
  2  bad usage or input
  3  something was not judged, or rvjdk, QEMU or the host failed
"""

import argparse
from dataclasses import replace

from rvjdk.base import ui
from rvjdk.check import executor
from rvjdk.check.driver import list_tests, run_check
from rvjdk.commands import check_options
from rvjdk.report import annotations, gate, terminal
from rvjdk.report.model import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    check_options.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    annotations.guard_output()
    request, out = check_options.request_from(args), args.out.resolve()
    request = replace(request, target=request.target.built())
    if executor.wants_listing(request.pytest_arguments):
        ui.output.print(list_tests(request, out))
        return 0
    return gate.decide(run_check(request, out, show=_show)).exit_status


def _show(report: Report) -> None:
    annotations.annotate_check(report)
    terminal.show(report)
