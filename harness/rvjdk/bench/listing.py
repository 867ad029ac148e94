"""What `rvjdk profile` prints of one stub."""

import itertools
from collections.abc import Iterator, Mapping

from rvjdk.base import ui
from rvjdk.bench.instruction_counter import Measurement
from rvjdk.cycles import hotloop
from rvjdk.cycles.cores import Core
from rvjdk.cycles.estimate import Cost, Estimate, NoFigure
from rvjdk.cycles.hotloop import HotLoop
from rvjdk.jvm.stubmap import StubCode


def lines(
    measured: Measurement, size: int, on_cores: Mapping[Core, Estimate | NoFigure], *, show_all: bool
) -> Iterator[str]:
    """Each core with a figure adds a column. What it says of the core comes last, where a terminal still shows it."""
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
    for has_run, group in itertools.groupby(offsets, runs.__contains__):
        members = list(group)
        if not has_run and not show_all:
            yield f"{'':{len(titles) + 19}}... {ui.counted(len(members), 'instruction')} not run"
        for offset in members if has_run or show_all else ():
            cycles = "".join(_share(figures[core], loops[core], code, offset) for core in figures)
            share = f"{cycles}{runs[offset] / total:7.2%} {runs[offset]:9,}" if has_run else ""
            yield f"{share:{len(titles) + 17}}  {code.instruction(offset)}"
    for core, found in on_cores.items():
        if isinstance(found, NoFigure):
            yield f"\nNo cycles: {found.reason}."
        else:
            yield from _summary(core, found, loops[core], code, size)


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
