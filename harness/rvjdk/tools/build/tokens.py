"""C, C++ and Java source without its comments and layout. Texts with the same result compile to the same code.

A highlighter's lexer will not do: Pygments takes `//` in a #define's string for a comment. In doubt, text is kept.
"""

import re

_C_SUFFIXES = (".c", ".h", ".cpp", ".hpp")
# GCC joins two lines even if blanks follow the backslash.
_SPLICE = re.compile(r"\\[ \t\f\v\0]*\n")
# A raw string undoes splices, and a trigraph may be one.
_BEYOND_US = re.compile(r'\b(?:u8|[uUL])?R(?:\\\s*)*"|\?\?[/\']')
_COMMENT = r"(?P<comment>//[^\n]*|/\*.*?\*/)"
_BLANK = r"(?P<blank>[ \t\f]+)"
# An unclosed literal runs to the end of its line, and an unclosed comment to the end of the file.
_LITERAL = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|/\*.*"""
_C_TOKEN = re.compile(
    rf"{_COMMENT}|{_BLANK}|{_LITERAL}|include[ \t]*<[^>\n]*>|\.?\d(?:[eEpP][+-]|'?\w|\.)*|\w+|.", re.S
)
_JAVA_TOKEN = re.compile(rf'{_COMMENT}|{_BLANK}|"""(?:\\.|[^\\])*?"""|{_LITERAL}|\w+|.', re.S)
# javac reads these even in a comment, and refuses bytes that are not UTF-8.
_READ_BY_JAVAC = re.compile(r"\\u|@deprecated|[\ud800-\udfff]")


def significant_tokens(name: str, text: str) -> list[str]:
    """Each run of comments and white space becomes one space, or a newline next to a preprocessor directive."""
    text = re.sub(r"\r\n?", "\n", text) if name.endswith((".java", *_C_SUFFIXES)) else text
    if name.endswith(".java"):
        return _joined([token for line in _lines(_JAVA_TOKEN, text, _READ_BY_JAVAC) for token in (*line, " ")])
    if not name.endswith(_C_SUFFIXES) or _BEYOND_US.search(text):
        return [text]
    tokens: list[str] = []
    for line in _lines(_C_TOKEN, _SPLICE.sub("", text), None):
        is_directive = "".join(line).lstrip(" ").startswith(("#", "%:"))
        tokens += ["\n", *line, "\n"] if is_directive else [*line, " "]
    return _joined(tokens)


def _lines(pattern: re.Pattern[str], text: str, kept_comments: re.Pattern[str] | None) -> list[list[str]]:
    """A comment is a space, so a newline inside one ends no line."""
    lines: list[list[str]] = [[]]
    for match in pattern.finditer(text):
        if match[0] == "\n":
            lines.append([])
        elif match["blank"] or (match["comment"] and not (kept_comments and kept_comments.search(match[0]))):
            lines[-1].append(" ")
        else:
            lines[-1].append(match[0])
    return lines


def _joined(tokens: list[str]) -> list[str]:
    joined = ["\n"]
    for token in [*tokens, "\n"]:
        if token not in (" ", "\n") or joined[-1] not in (" ", "\n"):
            joined.append(token)
        elif token == "\n":
            joined[-1] = token
    return joined
