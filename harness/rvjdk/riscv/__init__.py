"""The instruction decoder, disassembly and CPU profiles."""
