"""List CPU profiles, each with QEMU's exact -cpu string and the flags that the JDK gets.

examples:
  rvjdk profiles
  rvjdk profiles --matrix core --jdk 25
  rvjdk profiles --matrix auto --jdk patched
  rvjdk profiles --cpu cpuinfo.txt,vlen=256 --json
"""

import argparse
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from rich.text import Text

from rvjdk.base import ui, workplace
from rvjdk.check import emulator
from rvjdk.check.auto import choice
from rvjdk.commands import options
from rvjdk.jvm.target import Target
from rvjdk.jvm.targetspec import TargetSpec
from rvjdk.request import Request
from rvjdk.riscv.profiles import Profile
from rvjdk.riscv.profiles import extensions as table
from rvjdk.riscv.profiles.catalog import AUTO
from rvjdk.suites.context import Context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_profile_choice(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    options.refuse_rest(args)
    catalog = options.catalog(args)
    chosen, is_auto = options.named_profiles(args, catalog)
    if args.jdk is not None or not (args.source or workplace.tree_here()):
        # The list itself names the JDK, and there is no build to wait for.
        args.preface.show()
    target, reasons = options.target(args), []
    if is_auto:
        auto = _auto(replace(options.target_spec(args), jdk=target.jdk.argument), target)
        chosen, reasons = list(dict.fromkeys([*chosen, *auto.profiles])), auto.reasons
    matrices = [] if chosen else catalog.matrices()
    entries = [
        {
            "name": profile.name,
            "description": profile.description,
            "spec": profile.spec,
            "extensions": sorted(profile.extensions),
            "qemu_cpu": target.machine.cpu(profile),
            "jvm_flags": target.flags(profile),
            "notes": _notes(profile),
        }
        for profile in chosen or catalog.profiles.values()
    ]
    show = ui.output.print
    if args.json:
        print(json.dumps({"format": 1, "jdk": target.jdk.version, "profiles": entries}, indent=1))
        return 0
    for entry in entries:
        show(Text.assemble((str(entry["name"]), "bold"), f"  {entry['description']}".rstrip()))
        show(f"  is     {entry['spec']}")
        show(f"  -cpu   {entry['qemu_cpu']}")
        show(f"  flags  {' '.join(entry['jvm_flags']) or '(none)'}")
        for note in entry["notes"]:
            show(f"  note   {note}")
    show(f"\n{ui.counted(len(entries), 'profile')}; the flags are for JDK {target.jdk.version}")
    for line in reasons:
        show(line)
    if matrices:
        show("\nMatrices:")
        show(f"  {AUTO:14}  {choice.DESCRIPTION}")
        for matrix in matrices:
            show(f"  {matrix.name:8}{len(matrix.profiles):6,}  {matrix.description}")
        show("\nExtensions (docs/checks.md has the other settings):")
        show("  " + ", ".join(map(_with_relations, table.EXTENSIONS)))
        for name, members in table.SHORTHANDS.items():
            show(f"  {table.title(name)} = {' '.join(map(table.title, members))}")
    return 0


def _auto(spec: TargetSpec, target: Target) -> choice.Choice:
    with tempfile.TemporaryDirectory(prefix="rvjdk-") as out:
        request = Request(spec, workers=len(os.sched_getaffinity(0)))
        return choice.choose_profiles(request, emulator.on_strict_qemu(Context(spec, target, Path(out))))


def _notes(profile: Profile) -> list[str]:
    if profile.detect:
        return [*profile.notes, "the JDK detects the extensions itself"]
    return profile.notes


def _with_relations(name: str) -> str:
    extension = table.EXTENSIONS[name]
    relations = {"needs": extension.requires, "implies": extension.implies}
    notes = [f"{verb} {' '.join(map(table.title, others))}" for verb, others in relations.items() if others]
    return table.title(name) + (f" ({'; '.join(notes)})" if notes else "")
