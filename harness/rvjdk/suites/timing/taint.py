"""Follows the secrets of one call through registers and memory, along the path that it took."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rvjdk.riscv.decoder import Addressing
from rvjdk.riscv.latency import Promise
from rvjdk.suites.timing import effects, leaks
from rvjdk.suites.timing.effects import NO_REGISTER, Bytes, Effect
from rvjdk.suites.timing.leaks import Leak, Sort, Trail
from rvjdk.suites.timing.shadow import Memory, ones
from rvjdk.suites.timing.steps import Step

_VECTOR_OPCODES = {0x07, 0x27, 0x57, 0x77}
_NOBODY = Promise.NOBODY


class Follower:
    """A scalar register is secret as a whole. Vector registers and memory are followed byte by byte."""

    def __init__(self, vlen: int, registers: Mapping[int, str], memory: Iterable[tuple[range, str]]) -> None:
        """`registers` and `memory` hold the secret arguments, by name."""
        self.leaks: dict[int, Leak] = {}
        self.promises: set[Promise] = set()
        """Those that the instructions with secret operands rest on."""
        self._vlenb, self._vl, self._vtype = vlen // 8, 0, 0
        self._scalars: list[Trail | None] = [None] * (NO_REGISTER + 1)
        self._vector_bytes, self._vector_trails = 0, dict[int, Trail]()
        self._memory = Memory()
        for number, name in registers.items():
            self._scalars[number] = leaks.source(name)
        for addresses, name in memory:
            self._memory.write(addresses.start, len(addresses), ones(len(addresses)), leaks.source(name))

    def follow(self, steps: Iterable[Step]) -> None:
        for pc, word, values in steps:
            if word & 0x7F not in _VECTOR_OPCODES:
                effect = effects.effect_of(word, 0, 0, 0)
            else:
                if effects.changes_vl(word):
                    *values, self._vl, vtype = values
                    self._vtype = vtype & 0xFF
                effect = effects.effect_of(word, self._vtype, self._vl, self._vlenb)
            form = effect.instruction.form
            steering = None
            for place, sort in effect.guarded:
                if trail := self._trail_of(place):
                    self.leaks.setdefault(pc, Leak(sort, pc, word, trail))
                    # What a secret picks out is secret too. A leak through vl or a branch is reported once.
                    steering = trail if sort in (Sort.ADDRESS, Sort.INDEX, Sort.MASK) else None
            if form.memory is None:
                self._compute(pc, word, effect, values, steering)
            elif form.is_vector:
                self._move_vector(pc, word, effect, values, steering)
            else:
                self._move_scalar(pc, word, effect, values[0], steering)

    def left_behind(self, arguments: Iterable[range]) -> Iterator[Trail]:
        """Once the call has ended: each store of a secret outside `arguments` that nothing has overwritten."""
        return self._memory.take_remains(arguments)

    def _trail_of(self, place: int | Bytes) -> Trail | None:
        if isinstance(place, int):
            return self._scalars[place]
        secret = self._vector_bytes & place.all
        return self._vector_trails[(secret.bit_length() - 1) // self._vlenb] if secret else None

    def _shortest_trail(self, effect: Effect) -> Trail | None:
        best = None
        for number in effect.scalars:
            if (trail := self._scalars[number]) and (best is None or trail.length < best.length):
                best = trail
        for place in effect.vectors:
            if secret := self._vector_bytes & place.all:
                trail = self._vector_trails[(secret.bit_length() - 1) // self._vlenb]
                if best is None or trail.length < best.length:
                    best = trail
        return best

    def _compute(self, pc: int, word: int, effect: Effect, values: Sequence[int], steering: Trail | None) -> None:
        if before := self._shortest_trail(effect):
            self.promises.add(effect.promise)
            if effect.promise is _NOBODY:
                self.leaks.setdefault(pc, Leak(Sort.OPERAND, pc, word, before))
        before = before or steering
        self._scalars[effect.result] = trail = before and Trail(before.length + 1, pc, word, before)
        if result := effect.vector_result:
            secret = result.all if trail else 0
            if trail and effect.is_lane_wise and not steering and not any(self._scalars[n] for n in effect.scalars):
                secret = self._secret_lanes(effect.vectors, result)
            elif trail and not steering and effect.is_permutation:
                secret = self._permuted(effect, result, values)
            # Which elements a mask leaves alone is not recorded, so they may keep their secrets.
            self._write_vector(0 if effect.is_masked else result.all, secret, trail)

    def _secret_lanes(self, sources: Sequence[Bytes], result: Bytes) -> int:
        lanes = 0
        for source in sources:
            lanes |= (self._vector_bytes & source.all) >> source.start
        if lanes == ones(result.size):
            return lanes << result.start
        firsts, spread = ones(result.size) // ones(result.width), 0
        for byte in range(result.width):
            spread |= lanes >> byte & firsts
        return spread * ones(result.width) << result.start

    def _permuted(self, effect: Effect, result: Bytes, values: Sequence[int]) -> int:
        """For a gather or a slide with public indices."""
        source, name, width = effect.vectors[-1], effect.instruction.mnemonic, result.width
        held = (self._vector_bytes & source.all) >> source.start
        steps = values or [effect.instruction.immediate() or 0]
        distance = min(steps[0] * width, source.size)
        if name.startswith("vslidedown"):
            return held >> distance << result.start & result.all
        if name.startswith("vslideup"):
            return (held << distance << result.start | self._vector_bytes & ones(distance) << result.start) & result.all
        if held == ones(source.size):
            return result.all
        indices = steps if name.endswith(".vv") else itertools.repeat(steps[0])
        places = zip(range(result.start, result.start + result.size, width), indices, strict=False)
        return sum((held >> min(index * width, source.size) & ones(width)) << place for place, index in places)

    def _write_vector(self, written: int, secret: int, trail: Trail | None) -> None:
        self._vector_bytes = self._vector_bytes & ~written | secret
        if secret and trail:
            first = ((secret & -secret).bit_length() - 1) // self._vlenb
            for register in range(first, (secret.bit_length() - 1) // self._vlenb + 1):
                self._vector_trails[register] = trail

    def _loaded(self, pc: int, word: int, address: int, size: int, steering: Trail | None) -> tuple[int, Trail | None]:
        if steering:
            return ones(size), Trail(steering.length + 1, pc, word, steering)
        secret = self._memory.read(address, size)
        return secret, Trail(1, pc, word, self._memory.origin(address, secret)) if secret else None

    def _move_scalar(self, pc: int, word: int, effect: Effect, base: int, steering: Trail | None) -> None:
        access, memory = effect.instruction.access, effect.instruction.form.memory
        assert access is not None and memory is not None
        address, stored = base + access.displacement, self._shortest_trail(effect)
        loaded = self._loaded(pc, word, address, access.width, steering)[1] if memory.loads else None
        self._scalars[effect.result] = loaded
        if memory.stores:
            trail = Trail(stored.length + 1, pc, word, stored) if stored else loaded
            self._memory.write(address, access.width, ones(access.width) if trail else 0, trail)

    def _move_vector(self, pc: int, word: int, effect: Effect, values: Sequence[int], steering: Trail | None) -> None:
        if result := effect.vector_result:
            for address, start, size in _pieces(effect, result, values):
                secret, trail = self._loaded(pc, word, address, size, steering)
                self._write_vector(ones(size) << start, secret << start, trail)
            return
        before = self._shortest_trail(effect)
        trail = before and Trail(before.length + 1, pc, word, before)
        for address, start, size in _pieces(effect, effect.vectors[0], values):
            self._memory.write(address, size, self._vector_bytes >> start & ones(size), trail)


def _pieces(effect: Effect, data: Bytes, values: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each run of bytes that a vector access moves: its address, its place in the registers, and its size."""
    access = effect.instruction.access
    assert access is not None
    if access.addressing in (Addressing.UNIT_STRIDE, Addressing.WHOLE_REGISTER) and not access.masked:
        if data.fields == 1:
            yield values[0], data.start, data.size
            return
        values = range(values[0], values[0] + data.size * data.fields, data.width * data.fields)
    for element, address in enumerate(values[: data.size // data.width]):
        for field in range(data.fields) if address else ():
            place = data.start + field * data.field_distance + element * data.width
            yield address + field * data.width, place, data.width
