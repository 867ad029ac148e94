"""Which edits are only of comments and white space."""

import pytest

from rvjdk.tools.build.tokens import significant_tokens


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.hpp", '#define NOTE(x) print("// %s", x); add(1)\n', "add(1)", "add(2)"),
        ("a.hpp", '#define NOTE print("/* "); add(1); print(" */")\n', "add(1)", "add(2)"),
        ("a.hpp", '#define NOTE "a b"\n', "a b", "a  b"),
        ("a.cpp", "// Why.\nadd(1);\n", "Why.", "Why. \\ "),
        ("a.cpp", "// Why.\r\nadd(1);\r\n", "Why.", "Why. \\"),
        ("a.cpp", "// Why.\radd(1);\n", "1", "2"),
        ("a.cpp", "/* Why *\\\n/ add(1); /* */\n", "1", "2"),
        ("a.cpp", "#define A 1 // Why.\nint a;\n", "// Why.\n", "/* Why.\n */"),
        ("a.cpp", "#define A(x) x\n", "A(", "A/**/("),
        ("a.cpp", "int a;\n#define A\n", ";\n", "; "),
        ("a.cpp", 'a = \'"\'; b = "// 1";\n', "1", "2"),
        ("a.cpp", "a = 1'000; b = \"'// 7\";\n", "7", "8"),
        ("a.cpp", 'a = R"(" // 1\n)";\n', "1", "2"),
        ("a.cpp", "#include <a//b.h>\n", "b.h", "c.h"),
        ("a.cpp", "int a; /* Why. */\n", "*/", ""),
        ("a.cpp", "int a;\n", " ", "\N{NO-BREAK SPACE}"),
        ("a.c", "// Why?\nadd(1);\n", "?", "??/"),
        ("A.java", "// Why.\nint a;\n", "Why.", "\\u000a int b;"),
        ("A.java", 's = """\n  // 1\n  """;\n', "1", "2"),
        ("A.java", "/** Why. */ int a;\n", "Why.", "@deprecated"),
        ("a.ad", "// Why.\n", "Why", "How"),
    ],
)
def test_an_edit_that_a_compiler_may_see(name, text, old, new):
    assert significant_tokens(name, text) != significant_tokens(name, text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.hpp", '#define NOTE print("// ") // Why.\nint a;\n', "Why", "How"),
        ("a.hpp", "#define A a; \\\n  b\n", "\\\n", "/* Why. */   \\\n"),
        ("a.cpp", "add(1, 2);\n", ", ", ",\n    // Don't.\n    "),
        ("a.cpp", "#if A\nint a;\n#endif", "\n", " // A\r\n\r\n"),
        ("a.cpp", "int a;\n", "int", "/* Copyright.\n */\nint"),
        ("A.java", "int a; // Why.\nint b;\n", "Why.", "Why \\"),
    ],
)
def test_an_edit_that_no_compiler_sees(name, text, old, new):
    assert old in text
    assert significant_tokens(name, text) == significant_tokens(name, text.replace(old, new))
