"""The reproducer's Java file: constants, a method that does the work once, and a loop that gets it compiled."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

NAME = "Reproducer"
WRONG = "wrong result in round"
"""How its own failure begins."""
_IMPORTS = ("java.util.Arrays", "java.util.HexFormat", "java.util.Objects")
_LONGEST_INLINE, _HEX_PER_LINE = 1024, 96


@dataclass
class Program:
    """`members` has a method `check`, which makes the calls once and hands each result to `expect`."""

    summary: str
    members: str = ""
    imports: set[str] = field(default_factory=set)
    opened: Sequence[str] = ()
    """The packages of java.base into which it reaches."""
    rounds: int = 500
    heap: int = 0
    """The bytes that its large arrays need."""
    constants: dict[str, bytes] = field(default_factory=dict)

    def constant(self, name: str, content: bytes) -> str:
        self.constants[name.upper()] = content
        return name.upper()

    @property
    def data_files(self) -> dict[str, bytes]:
        """Long data would not fit a class file, and nobody reads it."""
        long = {name: data for name, data in self.constants.items() if len(data) > _LONGEST_INLINE}
        return {f"{name.lower()}.bin": data for name, data in long.items() if len(set(data)) > 1}

    def source(self, flags: Sequence[str]) -> str:
        tags = ["@test", f"@summary {self.summary}"]
        tags += [f"@modules java.base/{package}:+open" for package in self.opened]
        tags += [f"@run main/othervm {flags[0]}", *(f"     {flag}" for flag in flags[1:]), f"     {NAME}"]
        head = "\n".join(f" * {tag.replace('*/', '* /')}" for tag in tags)
        imports = "".join(f"import {name};\n" for name in sorted({*self.imports, *_IMPORTS}))
        constants = "\n".join(
            f"static final byte[] {n} = {self._value(n, data)};" for n, data in self.constants.items()
        )
        parts = [constants, self.members.strip(), _MAIN.replace("ROUNDS", str(self.rounds))]
        if self.data_files:
            parts.append(_READ)
        body = textwrap.indent("\n\n".join(filter(None, parts)), "    ")
        return f"/*\n{head}\n */\n\n{imports}\npublic class {NAME} {{\n{body}\n}}\n"

    def _value(self, name: str, data: bytes) -> str:
        if (file := f"{name.lower()}.bin") in self.data_files:
            return f'read("{file}")'
        if len(set(data)) == 1 and len(data) > 16:
            return f'HexFormat.of().parseHex("{data[:1].hex()}".repeat({len(data)}))'
        lines = textwrap.wrap(data.hex(), _HEX_PER_LINE) or [""]
        text = "\n    + ".join(f'"{line}"' for line in lines)
        return f"HexFormat.of().parseHex(\n    {text})" if lines[1:] else f"HexFormat.of().parseHex({text})"


_MAIN = f"""\
static int round;

static void expect(Object expected, Object got) {{
    if (!Objects.deepEquals(expected, got)) {{
        int at = expected instanceof byte[] bytes ? Arrays.mismatch(bytes, (byte[]) got) / 16 * 16 : 0;
        throw new AssertionError("{WRONG} " + round + ": expected " + show(expected, at) + ", got " + show(got, at));
    }}
}}

static String show(Object value, int at) {{
    if (value instanceof byte[] bytes) {{
        return HexFormat.of().formatHex(bytes, at, Math.min(bytes.length, at + 16)) + " at byte " + at;
    }}
    return Arrays.deepToString(new Object[] {{value}}).replaceAll("^.|.$", "");
}}

public static void main(String[] args) throws Throwable {{
    // The later rounds run in the code that C2 compiles meanwhile.
    for (round = 1; round <= ROUNDS; round++) {{
        check();
    }}
    System.out.println("passed");
}}"""
_READ = """\
static byte[] read(String name) {
    try {
        return java.nio.file.Files.readAllBytes(java.nio.file.Path.of(System.getProperty("test.src", "."), name));
    } catch (java.io.IOException e) {
        throw new java.io.UncheckedIOException(e);
    }
}"""
