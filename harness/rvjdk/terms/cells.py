"""Bytes that hold terms: memory, or the vector registers."""

from collections.abc import Callable

from rvjdk.terms.term import Term, concat

LONGEST = 32
"""The most bytes of one write."""


class Cells:
    """A word stays whole until something overlaps it. `fill(address, size)` gives bytes that nobody has written."""

    def __init__(self, fill: Callable[[int, int], Term]) -> None:
        self._fill, self._words = fill, dict[int, Term]()
        self._longest = 1
        """No word here has more bytes, so a search for a byte's word need not go further back."""

    def copy(self) -> "Cells":
        other = Cells(self._fill)
        other._words, other._longest = dict(self._words), self._longest
        return other

    def read(self, address: int, size: int) -> Term:
        word = self._words.get(address)
        if word is not None and word.width == 8 * size:
            return word
        parts, end = [], address + size
        start = address if word is not None else self._start_of(address)
        while address < end:
            if (word := self._words.get(start)) is None:
                stop = next((at for at in range(address + 1, end) if at in self._words), end)
                stop = min(stop, address + LONGEST)
                word = self._words[address] = self._fill(address, stop - address)
                self._longest = max(self._longest, stop - address)
            stop = min(start + word.width // 8, end)
            parts.append(word.bits(8 * (address - start), 8 * (stop - address)))
            start = address = stop
        return concat(parts)

    def write(self, address: int, word: Term) -> None:
        old = self._words.get(address)
        if old is None or old.width != word.width:
            if word.width % 8 or not 0 < word.width <= 8 * LONGEST:
                raise ValueError(f"a write has 1 to {LONGEST} whole bytes, not {word.width} bits")
            self.forget(address, address + word.width // 8)
            self._longest = max(self._longest, word.width // 8)
        self._words[address] = word

    def forget(self, start: int, end: int) -> None:
        """The next read of these bytes asks `fill` again."""
        if start < end:
            self._cut(start)
            self._cut(end)
            for address in self._words.keys() & range(start, end):
                del self._words[address]

    def _start_of(self, address: int) -> int:
        """Of the word that holds this byte, if any does."""
        for start in range(address, address - self._longest, -1):
            if (word := self._words.get(start)) is not None:
                return start if start + word.width // 8 > address else address
        return address

    def _cut(self, address: int) -> None:
        if (start := self._start_of(address)) < address:
            word, bits = self._words[start], 8 * (address - start)
            self._words[start], self._words[address] = word.bits(0, bits), word.bits(bits, word.width - bits)
