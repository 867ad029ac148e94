"""Which bytes of memory hold secrets. A set of bytes is an int with one bit for each."""

from collections.abc import Iterable, Iterator

from rvjdk.suites.timing.leaks import Store, Stored, Trail

_PAGE = 4096


def ones(count: int) -> int:
    return (1 << count) - 1


class Memory:
    def __init__(self) -> None:
        self._pages: dict[int, int] = {}
        self._stores: list[Store] = []

    def read(self, address: int, size: int) -> int:
        page, start = divmod(address, _PAGE)
        if start + size > _PAGE:
            first = _PAGE - start
            return self.read(address, first) | self.read(address + first, size - first) << first
        return self._pages.get(page, 0) >> start & ones(size)

    def origin(self, address: int, secret: int) -> Stored:
        """Of the first of the bytes `secret`, which `read` gave for this address."""
        return Stored(address + (secret & -secret).bit_length() - 1, self._stores, len(self._stores))

    def write(self, address: int, size: int, secret: int, trail: Trail | None) -> None:
        if trail and secret:
            self._stores.append(Store(range(address, address + size), trail))
        while size > 0:
            page, start = divmod(address, _PAGE)
            part = min(size, _PAGE - start)
            self._pages[page] = self._pages.get(page, 0) & ~(ones(part) << start) | (secret & ones(part)) << start
            address, size, secret = address + part, size - part, secret >> part

    def take_remains(self, arguments: Iterable[range]) -> Iterator[Trail]:
        """The stores whose secrets still lie outside `arguments`. Afterwards no byte is secret."""
        for addresses in arguments:
            self.write(addresses.start, len(addresses), 0, None)
        for addresses, trail in reversed(self._stores) if any(self._pages.values()) else ():
            if self.read(addresses.start, len(addresses)):
                self.write(addresses.start, len(addresses), 0, None)
                yield trail
