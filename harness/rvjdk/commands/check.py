"""Check a JDK's crypto and checksum intrinsics on emulated CPUs.

With no options, this runs the suites `stubs`, `api` and `timing` on Debian's JDK, over the matrix `quick`.
What follows -- goes to pytest.

examples:
  rvjdk check --jdk build/linux-riscv64-server-release --expect updateBytesCRC32
  rvjdk check --jdk ~/jdk/build/riscv64 --matrix auto
  rvjdk check --jdk patched --stub core --expect core --strict
  rvjdk check --jdk ~/jdk --intrinsics my_stub.py --stub my_stub
  rvjdk check --cpu rv64gcv,vlen=256,fill=ones --stub updateBytesCRC32
  rvjdk check --stub library --cpu rva23
  rvjdk check --suite flags --cpu visionfive2
  rvjdk check --qemu strict --cpu v256-strict
  rvjdk check --matrix core --suite jtreg --group aes,ghash
  rvjdk check --backend system --suite stubs,api,kernel --cpu vcrypto
  rvjdk check --matrix full --suite stubs --shard 2/8 --out shard-2 --resume
  rvjdk check --suite jtreg -- -k TestGHASH -x

exit status:
  0  nothing failed
  1  the JDK is wrong
  2  bad usage or input
  3  rvjdk, QEMU or the host failed; with --strict, also a check that is incomplete or proves nothing
"""

import argparse
import re
from dataclasses import replace

from rvjdk.base import cache, ui
from rvjdk.base.errors import BadInput, unknown
from rvjdk.check import journal, outfolder, planner, session
from rvjdk.check.auto import choice
from rvjdk.check.plan import Options, Plan
from rvjdk.commands import options
from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit import mistakes
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.report import files, making, outcome, terminal
from rvjdk.riscv.profiles import Catalog, Profile
from rvjdk.riscv.profiles.catalog import AUTO
from rvjdk.suites import casefile
from rvjdk.suites.context import Context
from rvjdk.suites.jtreg import groups, sources
from rvjdk.suites.protocol import Trait
from rvjdk.suites.registry import SUITES, suites_with

DEFAULT = suites_with(Trait.DEFAULT)
_TIMEOUT, _UPSTREAM_TIMEOUT = 600, 7200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_profile_choice(parser)
    options.add_intrinsics(parser)
    add = parser.add_argument
    add("--suite", action="append", default=[], help=f"any of {','.join(SUITES)} (default: {','.join(DEFAULT)})")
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
        help="fail unless each of these stubs is judged on at least one profile",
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
    add("--case", metavar="FILE", type=options.path, help="replay one saved case")
    add(
        "--jvm-arg",
        metavar="ARG",
        action="append",
        default=[],
        help="an option for every emulated JVM; write it as --jvm-arg=-XX:...",
    )
    add("--seed", metavar="N", type=int, default=1, help="the seed of the random inputs (default: 1)")
    add("--strict", action="store_true", help="fail on known defects, and exit 3 if the check is incomplete")
    add(
        "--timeout",
        metavar="SECONDS",
        type=float,
        help=f"the time limit for one JVM (default: {_TIMEOUT}; {_UPSTREAM_TIMEOUT} for unshortened jtreg tests)",
    )
    options.add_out(parser, "the folder for the report, cases and logs")
    options.add_jobs(parser)
    add("--worker", metavar="SPEC", action="append", default=[], help="a remote worker, in the form of xdist's --tx")
    add("--shard", metavar="I/N", type=_parse_shard, help="check only the Ith of N parts of the profiles")
    add("--resume", action="store_true", help="finish the check in --out: run what is missing or gave an error")


def run(args: argparse.Namespace) -> int:
    options.load_intrinsics(args)
    replay = _take_settings_from_case(args) if args.case else None
    settings = _options(args)
    catalog = options.catalog(args)
    profiles, is_auto = options.named_profiles(args, catalog, ["quick"])
    jtreg_profiles = catalog.select(args.jtreg_cpu, [])
    if settings.suites == ("jtreg",) and jtreg_profiles:
        profiles, is_auto = jtreg_profiles, False
    group_tests = groups.load(args.group or ([] if args.test else ["default"]))
    test_root = sources.given_root(args.test_root) if args.test_root else None
    spec = options.target_spec(args, args.jvm_arg)
    if "kernel" in settings.suites and spec.backend != "system":
        raise BadInput("the kernel suite needs a real kernel: add --backend system")
    traps = is_auto or any("trap" in (profile.misaligned_scalar, profile.misaligned_vector) for profile in profiles)
    spec = _with_qemu_for_library(spec, settings) if traps else spec
    timeout = args.timeout or (_UPSTREAM_TIMEOUT if args.upstream else _TIMEOUT)
    with outfolder.claimed(args.out.resolve(), resume=args.resume) as rotate:
        context = Context.start(spec, args.out.resolve(), seed=args.seed, timeout=timeout)
        context = replace(context, replay=replay).with_library(settings.stubs)
        if "jtreg" in settings.suites:
            chosen = sources.chosen(context.target.jdk, test_root, group_tests, args.test)
            # A test that no group describes is as long as upstream made it.
            if not args.timeout and not all(test.rules for test in chosen.tests):
                context = replace(context, timeout=_UPSTREAM_TIMEOUT)
            is_narrowed = registry.leaves_out_crypto(settings.stubs)
            context = context.with_tests(replace(chosen, upstream=args.upstream, is_narrowed=is_narrowed))
        plan = Plan(context, settings, profiles)
        if is_auto:
            _add_auto(plan, jtreg_profiles)
        jtreg_profiles = _take_own_shard(plan, jtreg_profiles or plan.profiles, catalog)
        earlier = journal.earlier_results(plan)
        planner.complete(plan, jtreg_profiles)
        if not plan.jobs and settings.suites == ("timing",) and not settings.shard:
            raise BadInput(f"there is no timing to check: no argument of {ui.listed(settings.stubs)} is marked secret")
        if not plan.jobs and not settings.shard:
            is_library = all(map(registry.is_library, settings.stubs))
            advice = "add `--suite stubs`" if is_library else "pick one with --group or --test"
            raise BadInput(f"no chosen test reaches {ui.listed(settings.stubs)}: {advice}")
        journal.start(plan, earlier)
        if session.wants_listing(args.rest):
            ui.output.print(session.listing(plan, args.rest))
            return 0
        return _conclude(plan, session.run(plan, args.rest, rotate))


def vet(args: argparse.Namespace) -> None:
    """Refuse what can be refused without a JDK."""
    options.load_intrinsics(args)
    if args.case:
        casefile.load(args.case)
    _options(args)
    options.named_profiles(args, options.catalog(args))
    groups.load(args.group)


def _add_auto(plan: Plan, jtreg_profiles: list[Profile]) -> None:
    """A profile that the user names too gets every test."""
    chosen = choice.make(plan)
    for line in (f"{chosen.summary}:", *(f"  {text}" for text in chosen.dependencies)):
        ui.notice(line)
    named = {*plan.profiles, *jtreg_profiles}
    plan.duties = {profile: duty for profile, duty in chosen.duties.items() if profile not in named}
    plan.profiles = [*plan.profiles, *(profile for profile in chosen.profiles if profile not in plan.profiles)]
    plan.reasons = chosen.reasons


def _take_own_shard(plan: Plan, jtreg_profiles: list[Profile], catalog: Catalog) -> list[Profile]:
    """Note in the plan what all shards were asked, and leave it this shard's profiles. Returns those for jtreg."""
    everywhere = {profile.name: profile for profile in (*plan.profiles, *jtreg_profiles)}
    plan.context = replace(plan.context, cpu_arguments={n: catalog.argument_for(p) for n, p in everywhere.items()})
    asked = [[(p.name, p.spec) for p in chosen] for chosen in (plan.profiles, jtreg_profiles)]
    plan.selection = _selection(plan.context, plan.options, [*asked, AUTO] if plan.duties else asked)
    mine = _shard(list(everywhere), plan.options.shard)
    plan.profiles = [profile for profile in plan.profiles if profile.name in mine]
    return [profile for profile in jtreg_profiles if profile.name in mine]


def _with_qemu_for_library(spec: TargetSpec, settings: Options) -> TargetSpec:
    """These routines jump into each other, where the audit does not follow."""
    is_needed = "stubs" in settings.suites and any(map(registry.is_library, settings.stubs))
    if not is_needed or spec.qemu is not None or spec.backend != "user":
        return spec
    ui.notice("Using the strict QEMU, to see every misaligned access of the library's routines.")
    return replace(spec, qemu="strict")


def _conclude(plan: Plan, ended: session.Session) -> int:
    if ended.interrupted:
        ui.notice("Interrupted: keeping the results so far.")
    report = making.report_of(plan, ended)
    try:
        files.write(report)
    finally:
        terminal.show(report)
    if ended.interrupted:
        raise KeyboardInterrupt
    if mistake := next((result for result in report.results if result.symptom == mistakes.SYMPTOM), None):
        raise BadInput(mistake.detail)
    return outcome.exit_status(report)


def _shard(names: list[str], shard: tuple[int, int] | None) -> set[str]:
    """Neighbours in a matrix stay together, since they share the most runs."""
    number, count = shard or (1, 1)
    return set(names[len(names) * (number - 1) // count : len(names) * number // count])


def _selection(context: Context, asked: Options, profiles: object) -> str:
    """All that decides the verdicts, besides the JDK and QEMU, and nothing that differs between hosts."""
    case, spec = asked.case and cache.key_of_files([asked.case]), context.spec
    settings = (asked.suites, asked.stubs, asked.required, context.seed, asked.strict, context.jtreg.upstream, case)
    tests = [replace(test, group="") for test in context.jtreg.tests]
    # Without these, the key is the one that stored journals and shards have.
    replacements = [(test.path, test.replacements) for test in tests if test.replacements]
    later = filter(None, [asked.expected, [file.text for file in registry.user_files()], replacements])
    return cache.key_of(profiles, settings, tests, spec.backend, bool(spec.image), spec.jvm_args, *later)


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
    if not args.cpu and not args.matrix:
        args.cpu = [saved.origin.cpu]
    return saved.case


def _suites(args: argparse.Namespace) -> tuple[str, ...]:
    names = [options.word(name) for text in args.suite for name in text.split(",")]
    for name in names:
        if name not in SUITES:
            raise unknown("suite", name, SUITES)
    wants_jtreg = args.group or args.test or args.upstream or args.jtreg_cpu
    if names and wants_jtreg and "jtreg" not in names:
        raise BadInput("--group, --test, --upstream and --jtreg-cpu need jtreg among the suites")
    return tuple(suite for suite in SUITES if suite in (names or (["jtreg"] if wants_jtreg else DEFAULT)))


def _options(args: argparse.Namespace) -> Options:
    options.require_sound_numbers(args)
    if args.timeout is not None and not args.timeout > 0:
        raise BadInput("--timeout must be above 0")
    if odd := [argument for argument in args.jvm_arg if not argument.startswith("-")]:
        raise BadInput(f"--jvm-arg takes one JVM option, which starts with -, not {odd[0]!r}")
    if any(re.match(r"--tx(=|$)", argument) for argument in args.rest):
        raise BadInput("give remote workers as --worker SPEC, before --, so that their files come home")
    if args.worker and args.case:
        raise BadInput("--case replays on this host: leave out --worker")
    # Only here does `all` have the library. No JDK has all of its routines, so `--expect all` could never pass.
    stubs = registry.select(
        [*args.stub, *(["library"] if "all" in map(str.lower, registry.names_in(args.stub)) else [])]
    )
    required, expected = _within(args.require, stubs), _within(args.expect, stubs)
    if not stubs and any(map(registry.is_library, (*required, *expected))):
        stubs = registry.select([*registry.default(), *required, *expected])
    repeated = [f"--jvm-arg={argument}" for argument in args.jvm_arg]
    for flag, value in (("--test-root", args.test_root), ("--case", args.case)):
        repeated += [flag, str(value.absolute())] if value else []
    repeated += [word for file in registry.user_files() for word in ("--intrinsics", file.path)]
    repeated += ["--timeout", f"{args.timeout:g}"] if args.timeout else []
    return Options(
        suites=_suites(args),
        stubs=tuple(stubs),
        required=required,
        expected=expected,
        strict=args.strict,
        case=args.case and args.case.absolute(),
        test_root=args.test_root and args.test_root.absolute(),
        workers=args.jobs,
        remote=tuple(args.worker),
        shard=args.shard,
        repeated=tuple(repeated),
    )


def _within(texts: list[str], chosen: list[str]) -> tuple[str, ...]:
    """--stub narrows a set such as `core`, but never to nothing. A stub that is named itself always stays."""
    kept: set[str] = set()
    for name in registry.names_in(texts):
        members = registry.select([name])
        kept.update([stub for stub in members if stub in chosen] or members)
    return tuple(stub for stub in registry.stubs() if stub in kept)
