"""From the options of `rvjdk check` to its request. All that can be refused without a JDK is refused here."""

import argparse
import re

from rvjdk.base import ui
from rvjdk.base.errors import BadInput, unknown
from rvjdk.check.planner import TIMEOUT, UPSTREAM_TIMEOUT
from rvjdk.commands import options
from rvjdk.intrinsics import registry
from rvjdk.request import Request, UpstreamTests
from rvjdk.suites import casefile
from rvjdk.suites.jtreg import groups, sources
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import SUITES, suite_with, suites_with

_DEFAULT = suites_with(Trait.DEFAULT)
_UPSTREAM, _FROM_JAVA = suite_with(Trait.RUNS_UPSTREAM_TESTS), suite_with(Trait.CALLS_FROM_JAVA)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_board(parser)
    options.add_profile_choice(parser)
    options.add_intrinsics(parser)
    add = parser.add_argument
    add("--suite", action="append", default=[], help=f"any of {','.join(SUITES)} (default: {','.join(_DEFAULT)})")
    add(
        "--stub",
        metavar="NAME",
        action="append",
        default=[],
        help="check only these stubs, or a set: core, crypto, library, all",
    )
    add(
        "--require",
        metavar="NAME",
        action="append",
        default=[],
        help="fail unless the JDK has each of these stubs on every profile",
    )
    add(
        "--expect",
        metavar="NAME",
        action="append",
        default=[],
        help="fail unless the results of each of these stubs are judged on at least one profile",
    )
    add(
        "--group",
        metavar="NAME",
        action="append",
        default=[],
        help=f"run these jtreg tests: {', '.join(groups.names())}, all, or a TOML file",
    )
    add("--test", metavar="PATH", action="append", default=[], help="a jtreg test, or a folder of them")
    add("--test-root", metavar="DIR", type=options.path, help="the source tree whose tests to run")
    add("--upstream", action="store_true", help="run jtreg tests exactly as upstream describes them")
    add(
        "--jtreg-cpu",
        metavar="CPU",
        action="append",
        default=[],
        help="run the jtreg suite on these CPUs only",
    )
    add("--api-cpu", metavar="CPU", action="append", default=[], help="run the api suite on these CPUs only")
    add("--case", metavar="FILE", type=options.path, help="replay one saved case")
    add(
        "--jvm-arg",
        metavar="ARG",
        action="append",
        default=[],
        help="an option for every emulated JVM; write it as --jvm-arg=-XX:...",
    )
    add("--seed", metavar="N", type=int, default=1, help="the seed of the random inputs (default: 1)")
    add("--strict", action="store_true", help="fail on the known defects of released JDKs too")
    add(
        "--timeout",
        metavar="SECONDS",
        type=float,
        help=f"the time limit for one JVM (default: {TIMEOUT}; {UPSTREAM_TIMEOUT} for unshortened jtreg tests)",
    )
    options.add_out(parser, "the folder for the report, cases and logs")
    options.add_jobs(parser)
    add("--worker", metavar="SPEC", action="append", default=[], help="a remote worker, in the form of xdist's --tx")
    add("--shard", metavar="I/N", type=_parse_shard, help="check only the Ith of N parts of the profiles")
    add("--fresh", action="store_true", help="reuse no verdict of an earlier check")
    add("--resume", action="store_true", help="finish the check in --out: run what is missing or gave an error")


def request_from(args: argparse.Namespace, *, has_jdk: bool = True) -> Request:
    """Without `has_jdk`, the caller brings the JDKs."""
    options.load_intrinsics(args)
    replay = _take_settings_from_case(args) if args.case else None
    _require_sound_options(args)
    suites, catalog = _suites(args), options.catalog(args)
    stubs, required, expected = _stubs(args)
    profiles, is_auto = options.named_profiles(args, catalog)
    is_auto = is_auto or not (args.cpu or args.matrix)
    upstream = UpstreamTests(
        from_groups=tuple(groups.load(args.group or ([] if args.test else ["default"]))),
        named=tuple(args.test),
        root=args.test_root and sources.given_root(args.test_root),
        unshortened=args.upstream,
        profiles=tuple(catalog.select(args.jtreg_cpu, [])),
    )
    if suites == (_UPSTREAM,) and upstream.profiles:
        profiles, is_auto = list(upstream.profiles), False
    java_profiles = tuple(catalog.select(args.api_cpu, []))
    if java_profiles and (_FROM_JAVA not in suites or replay):
        raise BadInput(f"--api-cpu needs {_FROM_JAVA} among the suites, and no --case")
    if java_profiles and suites == (_FROM_JAVA,):
        profiles, is_auto = list(java_profiles), False
    request = Request(
        target=(options.target_spec if has_jdk else options.machine_spec)(args, args.jvm_arg),
        suites=suites,
        profiles=tuple(profiles),
        auto=is_auto,
        proves_every_path=bool(args.suite) and suite_with(Trait.PROVES) in suites,
        java_profiles=java_profiles,
        stubs=stubs,
        named=named_stubs([*args.stub, *args.require]),
        required=required,
        expected=expected,
        by_set_only=tuple(sorted({*required, *expected}.difference(named_stubs([*args.require, *args.expect])))),
        strict=args.strict,
        seed=args.seed,
        upstream=upstream,
        replay=replay,
        case_file=args.case and args.case.absolute(),
        timeout=args.timeout,
        shard=args.shard,
        pytest_arguments=tuple(args.rest),
        workers=args.jobs,
        remote=tuple(args.worker),
        resume=args.resume,
        fresh=args.fresh,
    )
    if request.has_suite(Trait.NEEDS_KERNEL) and request.target.backend == "user":
        raise BadInput(f"the {suite_with(Trait.NEEDS_KERNEL)} suite needs a real kernel: add --backend system")
    if request.has_suite(Trait.JUDGES_FLAGS) and request.target.board:
        raise BadInput(f"the {suite_with(Trait.JUDGES_FLAGS)} suite tries other CPUs and kernels: leave out --board")
    return request


def chosen_suites(texts: list[str], choices: tuple[str, ...]) -> tuple[str, ...]:
    """Those of --suite, in the order of `choices`."""
    names = [options.word(name) for text in texts for name in text.split(",")]
    for name in names:
        if name not in choices:
            raise unknown("suite", name, choices)
    return tuple(suite for suite in choices if suite in names)


def named_stubs(texts: list[str]) -> tuple[str, ...]:
    """The names that are no sets, as the registry spells them."""
    spellings = {name.lower(): name for stub in registry.stubs().values() for name in (stub.name, stub.reported_name)}
    return tuple(dict.fromkeys(spellings[n] for n in map(str.lower, registry.names_in(texts)) if n in spellings))


def _parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,5})\s*/\s*([0-9]{1,5})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/4")
    return int(found[1]), int(found[2])


def _take_settings_from_case(args: argparse.Namespace) -> casefile.AnyCase:
    """A case replays where it failed, unless the user names another JDK or CPU."""
    saved = casefile.load(args.case)
    if saved.suite not in _suites(args):
        raise BadInput(f"{args.case} is a case of the {saved.suite} suite")
    args.suite, args.stub, args.require, args.seed = [saved.suite], [saved.stub], [saved.stub], saved.origin.seed
    options.follow_case(args, saved.origin)
    if saved.origin.backend == "board" and not options.board(args):
        ui.notice("This case failed on a board, and is now replayed under QEMU. With --board, the two are compared.")
    if not args.cpu and not args.matrix:
        args.cpu = [saved.origin.cpu]
    return saved.case


def _suites(args: argparse.Namespace) -> tuple[str, ...]:
    chosen = chosen_suites(args.suite, tuple(SUITES))
    if not (args.group or args.test or args.upstream or args.jtreg_cpu):
        return chosen or _DEFAULT
    if chosen and _UPSTREAM not in chosen:
        raise BadInput(f"--group, --test, --upstream and --jtreg-cpu need {_UPSTREAM} among the suites")
    return chosen or (_UPSTREAM,)


def _require_sound_options(args: argparse.Namespace) -> None:
    options.require_sound_numbers(args)
    if args.timeout is not None and not args.timeout > 0:
        raise BadInput("--timeout must be above 0")
    if odd := [argument for argument in args.jvm_arg if not argument.startswith("-")]:
        raise BadInput(f"--jvm-arg takes one JVM option, which starts with -, not {odd[0]!r}")
    if any(re.match(r"--tx(=|$)", argument) for argument in args.rest):
        raise BadInput("give remote workers as --worker SPEC, before --, so that their files come home")
    if args.worker and options.board(args):
        raise BadInput("--board is reached from this host: leave out --worker")
    if args.worker and args.case:
        raise BadInput("--case replays on this host: leave out --worker")


def _stubs(args: argparse.Namespace) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """The chosen, the required and the expected ones. What is required or expected is also checked."""
    # Only here does `all` have the library. No JDK has all of its routines, so `--expect all` could never pass.
    has_all = "all" in map(str.lower, registry.names_in(args.stub))
    chosen = registry.select([*args.stub, "library"] if has_all else args.stub)
    required, expected = _within(args.require, chosen), _within(args.expect, chosen)
    wanted = {*(chosen or registry.default()), *required, *expected}
    if not chosen and wanted == set(registry.default()):
        return (), required, expected
    return tuple(stub for stub in registry.stubs() if stub in wanted), required, expected


def _within(texts: list[str], chosen: list[str]) -> tuple[str, ...]:
    """--stub narrows a set such as `core`, but never to nothing. A stub that is named itself always stays."""
    kept: set[str] = set()
    for name in registry.names_in(texts):
        members = registry.select([name])
        kept.update([stub for stub in members if stub in chosen] or members)
    return tuple(stub for stub in registry.stubs() if stub in kept)
