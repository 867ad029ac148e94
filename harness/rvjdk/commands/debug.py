"""Start the JVM under GDB, and stop at a stub, a generator's line, an intrinsic's compilation or a failing case.

examples:
  rvjdk debug --case rvjdk-out/cases/FILE.json
  rvjdk debug --case rvjdk-out/cases/FILE.json --compare rv64gcv
  rvjdk debug --case rvjdk-out/cases/FILE.json --line stubGenerator_riscv.cpp:2671
  rvjdk debug --inline updateBytesCRC32 --stub updateBytesCRC32 -- -cp classes Main
  rvjdk debug --test TestAESMain --stub aescrypt_encryptBlock --batch -ex bt -ex 'rvjdk finish'

Without a case, a test or Java's arguments, it runs the api suite's cases for the stub. In GDB, try `help rvjdk`.

exit status with --batch: 1 if a breakpoint is never reached, 2 for bad usage or input, 3 if GDB or QEMU fails
"""

import argparse
import fnmatch
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput, HarnessError
from rvjdk.check import outfolder
from rvjdk.commands import options
from rvjdk.debug import debuggees, linetable, session
from rvjdk.debug.linetable import LineTable
from rvjdk.debug.server import Debuggee
from rvjdk.debug.session import Orders
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import oracle, selection
from rvjdk.intrinsics.kit.case import Case
from rvjdk.intrinsics.kit.large import LargeCase
from rvjdk.intrinsics.kit.secrets import Secrets
from rvjdk.jvm import guestcode, lines
from rvjdk.jvm.absence import Absences
from rvjdk.jvm.probe import Probe, probe
from rvjdk.jvm.recent import narrow_sets
from rvjdk.jvm.target import STARTUP_TIMEOUT, Target
from rvjdk.machines.system.machine import SystemMachine
from rvjdk.riscv.profiles import Profile
from rvjdk.suites import casefile, userstubs
from rvjdk.suites.casefile import SavedCase
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import sources
from rvjdk.suites.jtreg.groups import ChosenTests
from rvjdk.tools.build import tree
from rvjdk.tools.debian import parts
from rvjdk.tools.jdk import Jdk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_one_cpu(parser)
    options.add_intrinsics(parser)
    add = parser.add_argument
    add(
        "--inline",
        metavar="NAME",
        action="append",
        default=[],
        help="stop when C2 compiles it: a name, a pattern or `crypto`",
    )
    add("--stub", metavar="NAME", action="append", default=[], help="stop at this stub's entry")
    add(
        "--line",
        metavar="FILE:LINE",
        action="append",
        default=[],
        help="stop at the code that this line of the generator emitted",
    )
    add("--if", metavar="CONDITION", dest="condition", default="", help="stop only if this holds, such as `len > 600`")
    add("--case", metavar="FILE", type=options.path, help="stop at the stub's entry with this case's input")
    add("--compare", metavar="CPU", help="trace the case on this CPU too, and find the first difference")
    add(
        "--out",
        metavar="DIR",
        type=options.path,
        default=outfolder.DEFAULT,
        help="the folder for the traces of --compare",
    )
    add("--test", metavar="PATH", help="debug a jtreg test")
    add("--run", metavar="N", dest="run_number", type=int, help="the test's Nth run (default: the first for the stub)")
    add("--test-root", metavar="DIR", type=options.path, help="the source tree that has the test")
    add("--upstream", action="store_true", help="do not shorten the test")
    add(
        "--jvm-arg",
        metavar="ARG",
        action="append",
        default=[],
        help="an option for the JVM; write it as --jvm-arg=-XX:...",
    )
    add("--symbols", action="store_true", help="fetch the debug symbols and source of Debian's JDK")
    add("--batch", action="store_true", help="quit after the commands")
    add(
        "-ex",
        metavar="COMMAND",
        dest="commands",
        action="append",
        default=[],
        help="run this GDB command at the first stop",
    )
    add(
        "-x",
        metavar="FILE",
        dest="commands",
        action="append",
        type=options.path,
        help="run this GDB script at the first stop",
    )
    add("--port", metavar="N", type=int, help="start no GDB, and wait for an IDE's on this loopback port")
    add(
        "--write-lines",
        metavar="FILE",
        type=options.path,
        help="start nothing, and write the stubs' lines for `rvjdk load-lines` in a GDB of your own",
    )


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    places = list(map(linetable.parse_place, args.line))
    options.load_intrinsics(args)
    saved = casefile.load(args.case) if args.case else None
    if saved:
        options.follow_case(args, saved.origin)
        args.cpu, args.stub = args.cpu or saved.origin.cpu, args.stub or [saved.stub]
    stubs, inlines = registry.select(args.stub), _inlines(args.inline)
    profiles = [options.one_cpu(args), *([options.catalog(args).cpu(args.compare)] if args.compare else [])]
    cache.root().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".debug-", dir=cache.root()) as name:
        cache.hold(Path(name))
        context = Context.start(options.target_spec(args, args.jvm_arg), Path(name)).with_library(stubs)
        stubs = narrow_sets(context.target.jdk, stubs, args.stub)
        if saved:
            context = replace(context, seed=saved.origin.seed, replay=saved.case)
        if isinstance(machine := context.target.machine, SystemMachine):
            machine = replace(machine, consoles=cache.root() / "consoles")
            machine = replace(machine, writable=Path.cwd()) if args.rest else machine
            context = replace(context, target=replace(context.target, machine=machine))
        if args.test:
            root = sources.given_root(args.test_root) if args.test_root else sources.matching_root(context.target.jdk)
            context = context.with_tests(
                ChosenTests(tuple(sources.find(root, args.test)), root, upstream=args.upstream)
            )
        named = [name for name in inlines if name in registry.stubs()]
        for profile in profiles:
            _require_stubs(context, profile, [*stubs, *named], args.rest)
        links = {"agent": guestcode.agent().parent, **_symbols(context.target.jdk, fetch=args.symbols)}
        orders = Orders(inlines, stubs, args.condition, args.commands, args.batch, links)
        table = _find_lines(context, profiles[0], args.rest, is_needed=bool(places or args.write_lines))
        if table and args.write_lines:
            args.write_lines.write_text(table.as_json())
            return 0
        to_run = stubs
        if table:
            found = dict(table.find_stubs(place, profiles[0].name, stubs) for place in places)
            orders = replace(orders, lines=list(map(str, found)), line_table=table.as_json())
            to_run = stubs or [name for name in registry.stubs() if any(name in own for own in found.values())]
        if saved and isinstance(saved.case, Secrets) and stubs == [saved.stub] and not args.compare:
            orders = replace(orders, offset=saved.case.offset)
        if args.compare:
            return _compare(args, context, profiles, saved, orders)
        debuggee = _debuggee(args, context.with_library(to_run[:1]), profiles[0], saved, replace(orders, stubs=to_run))
        if args.port is not None:
            return session.serve_ide(context.target, profiles[0], debuggee, orders, args.port)
        return session.run(context.target, profiles[0], debuggee, orders)


def _check_usage(args: argparse.Namespace) -> None:
    mistakes = {
        "give only one of --case, --test and Java's arguments": sum(map(bool, (args.case, args.test, args.rest))) > 1,
        "name what to debug: --case, --test, --stub, --line, --inline, or Java's arguments after --": not any(
            (args.case, args.test, args.rest, args.stub, args.line, args.inline, args.write_lines)
        ),
        "--compare traces the whole call, so it takes no --line": args.compare and args.line,
        "--write-lines starts no GDB, so it takes no --line, --batch, --compare, --port, -ex or -x": args.write_lines
        and (args.line or args.batch or args.compare or args.port is not None or args.commands),
        "--compare needs --case": args.compare and not args.case,
        "--if needs --stub, and one line": args.condition and (not (args.stub or args.case) or "\n" in args.condition),
        "--run, --test-root and --upstream need --test": not args.test
        and (args.run_number is not None or args.test_root or args.upstream),
        "--port must be from 0 to 65535": args.port is not None and not 0 <= args.port <= 0xFFFF,
        "--port starts no GDB, so it takes no --batch, --compare, -ex or -x": args.port is not None
        and (args.batch or args.compare or args.commands),
    }
    if mistake := next((text for text, is_made in mistakes.items() if is_made), None):
        raise BadInput(mistake)
    for file in args.commands:
        if isinstance(file, Path) and not file.is_file():
            raise BadInput(f"-x {file}: no such file")


def _inlines(texts: list[str]) -> list[str]:
    """A pattern, `crypto` and a function's own name go to GDB as they are. Any other word must be a stub."""
    found = []
    for text in (part.strip() for whole in texts for part in whole.split(",")):
        if not re.fullmatch(r"[\w*?]+", text):
            raise BadInput(f"--inline {text!r} is neither a name nor a pattern with * and ?")
        if text.lower() == "crypto":
            found.append("crypto")
        else:
            found += [text] if re.search(r"[*?]|^inline_", text) else registry.select([text])
    return found


def _flags(context: Context, java_arguments: list[str]) -> tuple[str, ...]:
    """Those that may change a stub's code."""
    return *context.target.jvm_args, *(argument for argument in java_arguments if argument.startswith("-XX:"))


def _find_lines(context: Context, profile: Profile, java_arguments: list[str], *, is_needed: bool) -> LineTable | None:
    if reason := lines.why_none(context.target.jdk):
        if is_needed:
            raise BadInput(f"the stubs' lines are unknown. {reason}")
        ui.notice(reason)
        return None
    table = linetable.find_table(replace(context.target, jvm_args=_flags(context, java_arguments)), profile)
    if is_needed and table is None:
        raise HarnessError(f"the stubs' lines could not be recorded on {profile.name}")
    return table


def _require_stubs(context: Context, profile: Profile, stubs: list[str], java_arguments: list[str]) -> None:
    """User mode answers, since that takes no boot."""
    plain = context.target.plain
    flags = _flags(context, java_arguments)

    def ask(target: Target, other: Profile, *, is_early: bool = False) -> Probe:
        return probe(target, other, context.logs / "start-up", STARTUP_TIMEOUT, is_early=is_early)

    found = context.probes[profile] = (
        ask(replace(plain, jvm_args=flags), profile) if stubs or not java_arguments else Probe()
    )
    if found.failure and not java_arguments:
        raise HarnessError(f"{found.failure.detail}; to debug that, run `rvjdk debug -- -version`")
    for stub in stubs if not found.failure else ():
        if stub not in found.variants:
            ui.notice(f"There is no {stub} on {profile.name}. Asking the JDK why ...")
            absences = Absences(lambda other: ask(plain, other, is_early=True), for_library=bool(plain.library))
            reason = absences.reason(stub, profile, has_jvm_args=bool(flags))
            raise BadInput(f"{stub} is absent on {profile.name}: {reason}")


def _symbols(jdk: Jdk, *, fetch: bool) -> dict[str, Path]:
    source = jdk.build_record.get("compiled_in")
    if not fetch:
        return {"source": Path(source)} if source else {}
    if not jdk.argument.isdigit():
        raise BadInput("--symbols is for Debian's JDKs; `rvjdk build-jdk --debug` builds one that has its own")
    links = {"symbols": parts.fetch("jdk-symbols", jdk.release, jdk.source_version).root / "usr/lib/debug"}
    try:
        return links | {"source": tree.stock(jdk.release, jdk.source_version).root}
    except HarnessError as error:
        ui.notice(f"GDB will have line numbers but no source: {error}")
        return links


def _debuggee(
    args: argparse.Namespace, context: Context, profile: Profile, saved: SavedCase | None, orders: Orders
) -> Debuggee:
    if args.rest:
        return debuggees.for_arguments(context, profile, args.rest)
    folder = Path(tempfile.mkdtemp(dir=context.logs))
    if saved and isinstance(saved.case, LargeCase):
        return debuggees.for_long_call(context, profile, saved.stub, saved.case, folder)
    if saved and isinstance(saved.case, Case):
        return debuggees.for_case(context, profile, saved.stub, [saved.case], folder)
    if saved and isinstance(saved.case, Secrets):
        return debuggees.for_case(context, profile, saved.stub, saved.case.cases, folder)
    if library := list(filter(registry.is_library, orders.stubs)):
        stub = registry.stubs()[library[0]]
        cases = [oracle.case_of(stub, recipe, context.seed) for recipe in selection.few_recipes(stub, context.seed)]
        return debuggees.for_case(context, profile, stub.name, cases, folder)
    patterns = ["*" if name == "crypto" else name.lower().removeprefix("inline_") for name in orders.inlines]
    existing = [stub for stub in registry.default() if stub in context.probe(profile).variants]
    stubs = list(orders.stubs) or [s for s in existing if any(fnmatch.fnmatchcase(s.lower(), p) for p in patterns)]
    if args.test:
        if len(tests := context.jtreg.tests) != 1:
            raise BadInput(f"--test {args.test} holds {len(tests)} tests: name one")
        return debuggees.for_test(context, profile, tests[0], args.run_number, stubs, folder)
    if not stubs and not orders.inlines:
        raise BadInput(f"rvjdk has no cases for the stubs of {orders.lines[0]}: give Java's arguments after --")
    if not stubs:
        raise BadInput(f"no stub on {profile.name} matches {orders.inlines[0]}: give Java's arguments after --")
    userstubs.vet(stubs, context.seed)
    return debuggees.for_api(context, profile, stubs, folder)


def _compare(
    args: argparse.Namespace, context: Context, profiles: list[Profile], saved: SavedCase | None, orders: Orders
) -> int:
    if profiles[0] == profiles[1]:
        raise BadInput(f"--compare {args.compare} is the same CPU as {profiles[0].name}")
    folder = args.out / "traces" / args.case.stem
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / (re.sub(r"[^\w,=+-]", "-", profile.name) + ".trace") for profile in profiles]
    quoted = ['"' + re.sub(r'(["\\])', r"\\\1", str(file)) + '"' for file in files]
    if any("\n" in text for text in quoted):
        raise BadInput("GDB cannot write to a path that holds a line break: give another --out")
    for number, profile in enumerate(profiles):
        ui.notice(f"Tracing the case on {profile.name} ...")
        commands = [f"rvjdk trace {quoted[number]}", *([f"rvjdk compare {' '.join(quoted)}"] if number else [])]
        debuggee = _debuggee(args, context, profile, saved, orders)
        if number and orders.line_table:
            table = linetable.find_table(context.target, profile)
            orders = replace(orders, line_table=table.as_json() if table else "")
        if status := session.run(
            context.target, profile, debuggee, replace(orders, commands=commands, batch=True, quiet=True)
        ):
            return status
    return 0
