"""GDB commands for HotSpot's RISC-V stubs. `source` this file, then try `help rvjdk`. It needs no rvjdk."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent))

from rvjdk_gdb import commands  # noqa: E402

commands.install()
