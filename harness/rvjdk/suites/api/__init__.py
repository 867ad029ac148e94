"""The api suite: the same algorithms through the public Java API, in the interpreter, C1 and C2."""
