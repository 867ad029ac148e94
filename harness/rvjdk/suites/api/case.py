"""One use of the Java API with its right answer. guest/java/rvjdk/Case.java reads the binary form."""

import struct
from dataclasses import asdict, dataclass
from typing import Any

_BYTE_FIELDS = ("key", "iv", "aad", "input", "expected")


@dataclass(frozen=True)
class ApiCase:
    """`backwards` means decrypt or decode. `updates` are the sizes of the calls that take the input."""

    service: str
    algorithm: str
    input: bytes
    expected: bytes
    shape: str = "arrays"
    input_offset: int = 0
    output_offset: int = 0
    updates: tuple[int, ...] = ()
    backwards: bool = False
    key: bytes = b""
    iv: bytes = b""
    aad: bytes = b""
    exception: str = ""
    all_ones: bool = False
    in_every_tier: bool = True

    @property
    def length(self) -> int:
        return len(self.input)

    @property
    def label(self) -> str:
        direction = {"cipher": ("encrypting", "decrypting"), "base64": ("encoding", "decoding")}.get(self.service)
        words = [
            self.algorithm,
            direction[self.backwards] if direction else "",
            f"{self.length} bytes",
            self.shape,
        ]
        words += [f"offsets {self.input_offset} and {self.output_offset}"] * bool(
            self.input_offset or self.output_offset
        )
        words += [f"updates of {'+'.join(map(str, self.updates))}"] * (len(self.updates) > 1)
        return ", ".join(filter(None, [*words, "all-0xFF data" * self.all_ones]))

    def encoded(self) -> bytes:
        texts = [text.encode() for text in (self.service, self.algorithm, self.shape, self.exception)]
        numbers = [self.input_offset, self.output_offset, len(self.updates), *self.updates]
        return b"".join(
            [
                *(struct.pack(">H", len(text)) + text for text in texts),
                struct.pack(f">??{len(numbers)}i", self.backwards, self.in_every_tier, *numbers),
                *(struct.pack(">i", len(data)) + data for data in (getattr(self, name) for name in _BYTE_FIELDS)),
            ]
        )

    def to_json(self) -> dict[str, Any]:
        fields = {name: value.hex() if name in _BYTE_FIELDS else value for name, value in asdict(self).items()}
        del fields["in_every_tier"]
        return {"label": self.label, **fields}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ApiCase":
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name != "in_every_tier"}
        fields |= {name: bytes.fromhex(data[name]) for name in _BYTE_FIELDS}
        case = cls(**{**fields, "updates": tuple(data["updates"])})
        if sum(case.updates) != case.length or min(case.input_offset, case.output_offset, *case.updates) < 0:
            raise ValueError("its updates and offsets do not fit its input")
        return case
