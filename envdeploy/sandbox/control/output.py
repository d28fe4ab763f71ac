"""A stream of any length, held in bounded memory."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Output:
    """What a command wrote to one stream. `head` is all of it unless `omitted` bytes lie between head and tail."""

    head: bytes = b""
    tail: bytes = b""
    omitted: int = 0

    def text(self) -> str:
        return (self.head + (b"\n...\n" if self.omitted else b"") + self.tail).decode(errors="replace")

    def with_line(self, line: str) -> "Output":
        """The same, with `line` added as a line of its own."""
        end = self.tail if self.omitted else self.head
        end += (b"\n" if end and not end.endswith(b"\n") else b"") + line.encode(errors="replace") + b"\n"
        return Output(self.head, end, self.omitted) if self.omitted else Output(end)


class Capture:
    """Keeps the first and the last `keep` bytes that it is given."""

    def __init__(self, keep: int) -> None:
        self.keep = keep
        self._data = bytearray()
        self._omitted = 0

    def add(self, data: bytes) -> None:
        self._data += data
        if len(self._data) > 4 * self.keep:
            self._trim()

    def output(self) -> Output:
        self._trim()
        if not self._omitted:
            return Output(bytes(self._data))
        return Output(bytes(self._data[: self.keep]), bytes(self._data[self.keep :]), self._omitted)

    def _trim(self) -> None:
        excess = len(self._data) - 2 * self.keep
        if excess > 0:
            del self._data[self.keep : self.keep + excess]
            self._omitted += excess
