"""The daemon's last snapshot of the screen, and the output since."""

from host_agent.terminal.holder import wire

CAPACITY = 4 * 1024 * 1024


class OutputBacklog:
    def __init__(self) -> None:
        self.end = 0  # the offset after the last byte
        self.snapshot_offset = 0
        self._snapshot = b""
        self._output = bytearray()

    @property
    def _start(self) -> int:
        return self.end - len(self._output)

    def append(self, output: bytes) -> None:
        self._output += output
        self.end += len(output)
        del self._output[:-CAPACITY]

    def set_snapshot(self, offset: int, snapshot: bytes) -> None:
        self._output = self._output[max(0, offset - self._start) :]  # a copy, to give the memory back
        self.snapshot_offset, self._snapshot = offset, snapshot

    def snapshot_frame(self) -> bytes:
        return wire.pack(wire.SNAPSHOT, self.snapshot_offset, self._snapshot)

    def output_frame(self, offset: int) -> bytes:
        """The output from `offset`, or from the oldest byte that is left."""
        offset = max(offset, self._start)
        return wire.pack(wire.OUTPUT, offset, bytes(self._output[offset - self._start :]))
