"""An agent that prints a file as fast as it can, whenever one is named on the socket that it is given."""

import os
import socket
import sys
import time
import tty
from pathlib import Path


def main():
    tty.setraw(0)
    with socket.socket(socket.AF_UNIX) as director:
        director.connect(sys.argv[1])
        while path := director.recv(4096):
            rest = memoryview(Path(path.decode()).read_bytes())
            began = time.perf_counter()
            while rest:
                rest = rest[os.write(1, rest[:65536]) :]
            # A terminal tells where its cursor is only once it has drawn all that came before.
            os.write(1, b"\x1b[6n")
            while not os.read(0, 64).endswith(b"R"):
                pass
            director.send(str(time.perf_counter() - began).encode())


if __name__ == "__main__":
    main()
