"""The three standard streams of a sandbox's process 1."""

import os
import select
import threading
from collections.abc import Callable, Iterable

STDOUT, STDERR = 0, 1
Chunk = tuple[int, bytes]


class Channel:
    """Moves bytes both ways and never blocks past a deadline, however the other side behaves.

    `readers` gives, for each descriptor that is read, a function that sorts its bytes into the two output streams.
    The channel owns all its descriptors.
    """

    def __init__(self, writer: int, readers: dict[int, Callable[[bytes], Iterable[Chunk]]]) -> None:
        self._writer = writer
        self._readers = readers
        self._unsent = bytearray()
        self._lock = threading.RLock()  # The disk quota sends from its own thread.
        self._poll = select.poll()
        self.closed = False
        os.set_blocking(writer, False)
        for reader in readers:
            os.set_blocking(reader, False)
            self._poll.register(reader, select.POLLIN)

    def send(self, data: bytes) -> None:
        """Send what fits now; `receive` sends the rest."""
        with self._lock:
            self._unsent += data
            try:
                if not self.closed:
                    del self._unsent[: os.write(self._writer, self._unsent)]
            except BlockingIOError:
                pass
            except OSError:
                self._unsent.clear()  # Reading will find the end of the stream.

    def receive(self, timeout: float) -> list[Chunk]:
        """What has arrived, waiting at most `timeout` seconds for it. Raises EOFError once the other side has gone."""
        if self.closed:
            raise EOFError
        sending = bool(self._unsent)
        if sending:
            self._poll.register(self._writer, select.POLLOUT)
        try:
            ready = self._poll.poll(max(0.0, timeout) * 1000)
        finally:
            if sending:
                self._poll.unregister(self._writer)
        chunks: list[Chunk] = []
        ended = False
        for descriptor, _ in ready:
            if descriptor == self._writer:
                self.send(b"")
                continue
            try:
                with self._lock:  # Once closed, its number may be another file's.
                    data = b"" if self.closed else os.read(descriptor, 1 << 16)
            except BlockingIOError:
                continue
            except OSError:
                data = b""
            ended = ended or not data
            chunks += self._readers[descriptor](data) if data else ()
        if ended and not chunks:
            raise EOFError
        return chunks

    def wait(self, timeout: float) -> None:
        """Until there is something to receive. Another thread may call this."""
        readable = select.poll()
        for reader in self._readers:
            readable.register(reader, select.POLLIN)
        readable.poll(timeout * 1000)

    def close(self) -> None:
        with self._lock:
            if not self.closed:
                self.closed = True
                for descriptor in (self._writer, *self._readers):
                    os.close(descriptor)
