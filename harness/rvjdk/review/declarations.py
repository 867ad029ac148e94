"""HotSpot's C++, cut into declarations and statements. What is not understood gets no name, and may mean anything."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rvjdk.tools.build.tokens import significant_tokens

Tokens = Sequence[str]
"""A preprocessor directive is one token."""

_OPENING, _CLOSING = ("(", "{", "["), (")", "}", "]")
_ENDS_WITH_A_SEMICOLON = ("class", "struct", "union", "enum", "typedef", "do")
_ACCESS = ("public", "protected", "private")
_LITERAL = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'""")
_CLASS = re.compile(r"(?:class|struct) \w+[^;{(]*\{.*\} ?;")
_FUNCTION = re.compile(r"\w[\w :*&<>,]*[ *&:](\w+) ?\([^{};]*\)(?: ?const)? ?(;|\{.*\} ?;?)")
_RUNS_UNCALLED = re.compile(r"[^{]*\b(?:virtual|operator|friend|__attribute__)\b")
_DATA = re.compile(
    r"(?:ATTRIBUTE_ALIGNED\(\d+\) |static |const |constexpr )*"
    r"(?:address|bool|int|unsigned|ju?(?:byte|short|int|long)|u?int\d+_t) (?:\w+::)*(\w+) ?(?:\[\w*\] ?)*"
    r"(?:=(?:[ {},-]|\b(?:\d\w*|nullptr|true|false)\b)*)?;"
)
_ENUM = re.compile(r"enum (\w* ?\{[^{}()]*)\} ?;")
_ENCODER = re.compile(r"# ?(?:define INSN\((\w+)[^)]*\)(.*)|undef INSN)")
_ENCODING = re.compile(r"INSN ?\( ?(\w+)[^;{}]*\) ?;")


@dataclass(frozen=True)
class Piece:
    """`names` are those through which alone it has an effect."""

    tokens: tuple[str, ...]
    names: frozenset[str] = frozenset()
    is_data: bool = False

    @property
    def code(self) -> str:
        """With empty literals."""
        return _LITERAL.sub('""', "".join(self.tokens))

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code))

    @property
    def body(self) -> Tokens:
        """Of a function or a class."""
        return self.tokens[self.tokens.index("{") + 1 : len(self.tokens) - 1 - self.tokens[::-1].index("}")]

    @property
    def heading(self) -> "Piece":
        return Piece(self.tokens[: self.tokens.index("{")])


def read_pieces(name: str, text: str) -> list[Piece]:
    """The declarations of a file and of its classes. An `INSN` comes with the macro's definition."""
    return list(_name_encodings(_name_declarations(_tokenize(name, text), is_in_class=False)))


def _tokenize(name: str, text: str) -> Tokens:
    tokens: list[str] = []
    for is_break, group in itertools.groupby(significant_tokens(name, text), "\n".__eq__):
        line = [" "] if is_break else list(group)
        tokens += ["".join(line)] if line[0] == "#" else line
    return tokens


def split(tokens: Tokens) -> list[Piece]:
    """Into declarations or statements, without names. An `if` keeps its `else`."""
    pieces: list[Piece] = []
    current: list[str] = []
    depth = 0
    for place, token in enumerate(tokens):
        if token == " " and not current:
            continue
        current.append(token)
        depth += (token in _OPENING) - (token in _CLOSING)
        if depth < 0:
            return [Piece(tuple(tokens))]
        if token == ":" and current[0] in _ACCESS:
            current = []
        elif depth == 0 and _is_whole(current, "".join(tokens[place + 1 : place + 3]).split()[:1]):
            pieces.append(Piece(tuple(current)))
            current = []
    return [*pieces, Piece(tuple(current))] if current else pieces


def _is_whole(piece: Tokens, following: Sequence[str]) -> bool:
    if piece[-1].startswith("#"):
        return len(piece) == 1
    if re.match(r"else\b", "".join(following)):
        return False
    if piece[-1] == "}":
        return piece[0] not in _ENDS_WITH_A_SEMICOLON and not "".join(following).startswith((";", ",", "{"))
    return piece[-1] == ";"


def _name_declarations(tokens: Tokens, *, is_in_class: bool) -> Iterator[Piece]:
    for piece in split(tokens):
        code = piece.code
        if _CLASS.fullmatch(code):
            yield from (piece.heading, *_name_declarations(piece.body, is_in_class=True), Piece(("}",)))
        elif data := _DATA.fullmatch(code):
            yield Piece(piece.tokens, frozenset([data[1]]), is_data=True)
        elif enum := _ENUM.fullmatch(code):
            yield Piece(piece.tokens, frozenset(re.findall(r"(?:^|[{,]) ?(\w+)", enum[1])), is_data=True)
        elif (function := _FUNCTION.fullmatch(code)) and not _RUNS_UNCALLED.match(code):
            # Outside a class, `Type name(1);` may run a constructor.
            yield Piece(piece.tokens, frozenset([function[1]] if is_in_class or function[2] != ";" else []))
        else:
            yield piece


def _name_encodings(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The assembler defines the macro `INSN` anew for each format, and its first argument names a method."""
    definition, names_a_method = "", False
    for piece in pieces:
        if macro := _ENCODER.fullmatch("".join(piece.tokens)):
            definition = macro[0]
            methods = _name_declarations(_tokenize("INSN.hpp", macro[2] or ""), is_in_class=True)
            names_a_method = {method.names for method in methods} == {frozenset([macro[1]])} and "##" not in definition
        elif "INSN" in piece.words:
            call = _ENCODING.fullmatch(piece.code)
            # Anything else may hide another definition.
            names_a_method &= bool(call)
            names = frozenset([call[1]] if call and names_a_method else [])
            yield Piece((definition, " ", *piece.tokens), names)
        else:
            yield piece


def find_changed_names(before: Sequence[Piece], after: Sequence[Piece]) -> set[str] | None:
    """None if a piece without a name differs. A move past such a piece, an `#if` say, is a change."""
    if [piece for piece in before if not piece.names] != [piece for piece in after if not piece.names]:
        return None
    old, new = _by_name(before), _by_name(after)
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}


def _by_name(pieces: Iterable[Piece]) -> dict[str, list[tuple[int, Piece]]]:
    found: dict[str, list[tuple[int, Piece]]] = {}
    unnamed = 0
    for piece in pieces:
        unnamed += not piece.names
        for name in piece.names:
            found.setdefault(name, []).append((unnamed, piece))
    return found


def add_users(names: set[str], pieces: Iterable[Piece]) -> set[str] | None:
    """`names`, and those of the pieces that use them, however indirectly. None if a piece without a name does."""
    uses = [(piece.words, piece.names) for piece in pieces]
    while True:
        users = [own for words, own in uses if not names.isdisjoint(words)]
        if not all(users):
            return None
        grown = names.union(*users)
        if grown == names:
            return names
        names = grown


def name_piece(piece: Piece, names: Iterable[str]) -> Piece:
    return replace(piece, names=frozenset(names))
