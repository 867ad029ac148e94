"""Stands in for a guest program on the host, for jtreg. Usage: client.py SOCKET PROGRAM ARGUMENT...

It hands its command, its output streams and descriptor 9, for the trace, to the process that owns the guest.
It runs by its path and imports nothing of rvjdk, so that it starts quickly.
"""

import json
import os
import socket
import sys

TRACE_DESCRIPTOR = 9
HARNESS_FAILED = 97

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        socket.send_fds(connection, [b"."], [1, 2, TRACE_DESCRIPTOR])
        request = {"arguments": sys.argv[2:], "folder": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
        connection.sendall(json.dumps(request).encode() + b"\n")
        sys.exit((connection.recv(1) or [HARNESS_FAILED])[0])
