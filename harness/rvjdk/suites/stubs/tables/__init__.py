"""Makes sure that judged cases read every entry of a stub's tables. `search.py` is the way in."""
