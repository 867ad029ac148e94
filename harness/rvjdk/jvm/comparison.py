"""Whether two JVMs generated the same code, addresses aside. An address is a number at which the JVM has something."""

from collections.abc import Collection
from dataclasses import dataclass

from rvjdk.intrinsics import registry
from rvjdk.intrinsics.kit.inlined import Inlined
from rvjdk.jvm.stubmap import StubMap
from rvjdk.jvm.symbols import Symbols
from rvjdk.riscv import relocation
from rvjdk.riscv.decoder import File, Register

_PAGE = 4096
_CARD_SHIFT = 9
_HEAP_ALIGNMENT = 2 << 20
_THREAD = Register(File.X, 23)
_UNNAMED = "memory"


class CodeComparison:
    """Of two JVMs whose agents listed all their code."""

    def __init__(self, old: StubMap, new: StubMap) -> None:
        tables = [Symbols(side.libjvm_file) if side.libjvm_file else None for side in (old, new)]
        # What only one of the two can name, such as a blob that a compiler thread was still making, neither names.
        shared = [name for name in new.stubs if name in old.stubs]
        self._old = _Process(old, shared, tables[0] if all(tables) else None)
        self._new = _Process(new, shared, tables[1] if all(tables) else None)

    def is_same(self, name: str) -> bool:
        """Its instructions, the names of what it calls, and the tables that it reads in itself or in libjvm.so."""
        return name in self._new.named and self._old.read(name) == self._new.read(name)

    def is_same_with_callees(self, name: str) -> bool:
        """Likewise for all generated code that it leads to."""
        reached = [name]
        for caller in reached:
            if not self.is_same(caller):
                return False
            reached += [callee for callee in self._new.read(caller).callees if callee not in reached]
        return True


@dataclass(frozen=True)
class _Routine:
    items: list[object]
    callees: list[str]


@dataclass(frozen=True)
class _Process:
    stub_map: StubMap
    named: Collection[str]
    symbols: Symbols | None

    def read(self, name: str) -> _Routine:
        callees: dict[str, None] = {}

        def locate(number: int) -> object:
            # Nearly all of the lowest 4 GB may be the heap, and yet a number so small is a mask or a round constant.
            if not 1 << 32 <= number < 1 << 57:
                return None
            callee = self.stub_map.stub_at(number)
            if callee is not None and callee in self.named:
                callees[callee] = None
                code = self.stub_map.stubs[callee]
                return callee, relocation.position(code.code, code.entry, number - code.address)
            if self.symbols and (symbol := self.symbols.at(number - self.stub_map.libjvm)):
                return symbol
            return _UNNAMED if self._is_mapped(number) or self._is_card_table_base(number) else None

        stub = self.stub_map.stubs[name]
        if not isinstance(registry.stubs().get(name), Inlined):
            return _Routine(relocation.without_addresses(stub.code, stub.address, stub.entry, locate), list(callees))
        # The method that C2 compiled around an intrinsic also uses the thread's fields and the JVM's runtime. Those
        # differ with the features that a build has, such as JFR, and are no part of the intrinsic.
        items = relocation.without_addresses(stub.code, stub.address, stub.entry, locate, _THREAD)
        return _Routine(items, [callee for callee in callees if callee in registry.stubs()])

    def _is_mapped(self, number: int) -> bool:
        """Of memory that is only reserved, code knows no more than where an area starts or ends."""
        if number % _PAGE == 0:
            return any(area.addresses.start <= number <= area.addresses.stop for area in self.stub_map.mappings)
        return any(area.is_readable and number in area.addresses for area in self.stub_map.mappings)

    def _is_card_table_base(self, number: int) -> bool:
        """A barrier's `byte_map_base` lies where the card of address 0 would, which may be outside all memory."""
        heaps = [area.addresses.start for area in self.stub_map.mappings if area.addresses.start % _HEAP_ALIGNMENT == 0]
        cards = [number + (heap >> _CARD_SHIFT) for heap in heaps] if number % _PAGE == 0 else []
        return any(area.is_readable and card in area.addresses for card in cards for area in self.stub_map.mappings)
