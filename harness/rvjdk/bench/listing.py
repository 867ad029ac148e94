"""What `rvjdk profile` prints of one stub."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from rvjdk.base import ui
from rvjdk.bench.instruction_counter import Measurement
from rvjdk.cycles import hotloop
from rvjdk.cycles.cores import Core
from rvjdk.cycles.estimate import Cost, Estimate, NoFigure
from rvjdk.cycles.hotloop import HotLoop
from rvjdk.jvm.lines.model import Chain, Line
from rvjdk.jvm.stubmap import StubCode
from rvjdk.report import source
from rvjdk.report.paths import short_path

_COSTLIEST = 5
_USUAL_SOURCE = 70
"""The columns that a line's place and text need."""


def lines(
    measured: Measurement,
    size: int,
    on_cores: Mapping[Core, Estimate | NoFigure],
    chains: Mapping[int, Chain],
    *,
    show_all: bool,
    width: int | None = None,
) -> Iterator[str]:
    """Each core with a figure adds a column. What it says of the core comes last, where a terminal still shows it.

    Source stands beside the instructions, or above them if `width` is too little for that.
    """
    assert measured.stub is not None
    code, runs, total = measured.stub, measured.in_stub, measured.count.total * measured.calls
    figures = {core: found for core, found in on_cores.items() if isinstance(found, Estimate)}
    loops = {
        core: hotloop.find_hot_loop(found, code.addresses.start, code.flow.instructions)
        for core, found in figures.items()
    }
    titles = "".join(f"{f'{core.name} cycles':>16}  " for core in figures)
    yield f"{titles}{'share':>7} {'times':>9}{f' in {measured.calls} calls' if measured.calls > 1 else ''}"
    offsets = sorted(code.flow.instructions.keys() | runs.keys())
    margin, widest = len(titles) + 17, max(len(code.instruction(offset)) for offset in offsets)
    is_beside = width is None or margin + widest + _USUAL_SOURCE <= width
    for has_run, group in itertools.groupby(offsets, runs.__contains__):
        members = list(group)
        if not has_run and not show_all:
            yield f"{'':{margin}}  ... {ui.counted(len(members), 'instruction')} not run"
            continue
        shares = {}
        for offset in members if has_run else ():
            cycles = "".join(_share(figures[core], loops[core], code, offset) for core in figures)
            shares[code.instruction(offset)] = f"{cycles}{runs[offset] / total:7.2%} {runs[offset]:9,}"
        for row in source.lay_out(source.make_blame(code.instruction(at), chains.get(at, ())) for at in members):
            start = f"{shares.get(row.instruction, ''):{margin}}  {row.instruction:{widest}}"
            if is_beside:
                yield f"{start}  {source.source_of(row)}".rstrip()
            else:
                yield from filter(None, [source.source_of(row), start.rstrip()])
    yield from _costliest_lines(code, {offset: count / total for offset, count in runs.items()}, figures, chains)
    for core, found in on_cores.items():
        if isinstance(found, NoFigure):
            yield f"\nNo cycles: {found.reason}."
        else:
            yield from _summary(core, found, loops[core], code, size)


def _costliest_lines(
    code: StubCode, shares: Mapping[int, float], figures: Mapping[Core, Estimate], chains: Mapping[int, Chain]
) -> Iterator[str]:
    """In the listing's columns, and in the order of the first."""
    emitted: dict[Line, list[int]] = {}
    for offset in sorted(shares.keys() & chains.keys()):
        emitted.setdefault(chains[offset][0], []).append(offset)

    def add_up(offsets: Sequence[int]) -> list[float]:
        cycles = [
            sum(found.costs.get(code.addresses.start + offset, Cost()).cycles for offset in offsets) / found.cycles
            for found in figures.values()
        ]
        return [*cycles, sum(shares[offset] for offset in offsets)]

    totals = {line: add_up(offsets) for line, offsets in emitted.items()}
    if not totals:
        return
    yield "\nThe lines that cost most, each with all that it emitted itself:"
    for line in sorted(totals, key=totals.__getitem__, reverse=True)[:_COSTLIEST]:
        *cycles, share = totals[line]
        text = ui.printable(f"{short_path(str(line))}  {' '.join(line.text.split())}".rstrip())
        yield f"{''.join(f'{part:16.2%}  ' for part in cycles)}{share:7.2%}  {text}"


def _share(found: Estimate, loop: HotLoop | None, code: StubCode, offset: int) -> str:
    cost = found.costs.get(code.addresses.start + offset, Cost())
    is_marked = loop is not None and loop.is_chain_bound and offset in loop.chain
    return f"{cost.cycles / found.cycles:16.2%}{' *' if is_marked else '  '}"


def _summary(core: Core, found: Estimate, loop: HotLoop | None, code: StubCode, size: int) -> Iterator[str]:
    inside = sum(cost.cycles for address, cost in found.costs.items() if address in code.addresses)
    whole = f"{found.cycles:,.0f} cycles, {found.cycles / size:.2f} a byte"
    yield f"\nOn the {core.name}: {whole}, {inside:,.0f} in the stub."
    if loop and loop.is_loop:
        place, each = f"+{loop.offsets[0]:#x} to +{loop.offsets[-1]:#x}", loop.cycles / loop.rounds
        yield f"The hot loop, {place}, takes {loop.cycles / found.cycles:.0%} of all, and {each:,.1f} cycles a round."
    elif loop:
        yield "No loop has half of the stub's cycles, so the stub is taken as a whole."
    yield from [loop.limit] if loop else []
    if found.fences:
        yield f"The model lacks fences; this has {found.fences:,}, taken as one cycle each."
    yield from filter(None, [core.caveat])
