"""Runs in a sandbox, under any Python from 3.6 on. Writes out what programs hold in the C library's stdout buffer.

Usage: `peek|end PID:DESCRIPTOR...`, with each process's memory open on that descriptor. `peek` serves the processes
that write straight to the agent, and lets them go on. `end` kills them all, from the front of each pipeline to its
back, so that a `sort` or a `tail` gets to print.
"""

import contextlib
import os
import re
import signal
import struct
import sys
import time

# glibc's FILE on a 64-bit machine: the start and end of what is unwritten, those of the buffer, and the descriptor.
FILE = struct.Struct("32x2Q8x2Q40xi")
WRITE_POINTER = 40
MAGIC = re.compile(b"\xad\xfb")  # The upper half of its first field.
LIBRARY = re.compile(r"/libc[.-][^/]*$")
MOST_BYTES = 1 << 22
ROUNDS = 4


def unwritten(pid: int, memory: int) -> "tuple[int, int, int] | None":
    """The address of stdout's FILE, and the start and end of its text."""
    program = os.readlink(f"/proc/{pid}/exe")
    with open(f"/proc/{pid}/maps", errors="replace") as maps:
        areas = [line.rstrip("\n").split(None, 5) for line in maps]
    for span, mode, *_, name in areas:
        start, end = (int(word, 16) for word in span.split("-"))
        if mode.startswith("rw") and (name == program or LIBRARY.search(name)):
            block = os.pread(memory, min(end - start, MOST_BYTES), start)
            for at in (found.start() - 2 for found in MAGIC.finditer(block)):
                if at % 8 == 0 and at + FILE.size <= len(block):
                    first, last, low, high, descriptor = FILE.unpack_from(block, at)
                    if descriptor == 1 and low <= first < last <= high <= low + MOST_BYTES:
                        return start + at, first, last
    return None


def flush(pid: int, memory: int) -> None:
    """The process must be stopped."""
    with contextlib.suppress(OSError):
        found = unwritten(pid, memory)
        if found:
            address, first, last = found
            with open(os.open(f"/proc/{pid}/fd/1", os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK), "wb", 0) as output:
                output.write(os.pread(memory, last - first, first))
            os.pwrite(memory, struct.pack("Q", first), address + WRITE_POINTER)


def condition(pid: int) -> str:
    try:
        with open(f"/proc/{pid}/stat", errors="replace") as file:
            return file.read().rpartition(") ")[2][:1] or "Z"
    except OSError:
        return "Z"


def stream(pid: int, number: int) -> str:
    try:
        return os.readlink(f"/proc/{pid}/fd/{number}")
    except OSError:
        return ""


def send(pids: "list[int]", number: int) -> None:
    """And wait a moment, until none of them computes any more."""
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, number)
    deadline, calm = time.monotonic() + 1, 0
    while pids and calm < 2 and time.monotonic() < deadline:
        time.sleep(0.002)
        calm = 0 if any(condition(pid) in "RD" for pid in pids) else calm + 1


def peek(memories: "dict[int, int]") -> None:
    for pid, memory in memories.items():
        with contextlib.suppress(OSError):
            if stream(pid, 1) in (stream(1, 3), stream(1, 4)) and condition(pid) != "T" and unwritten(pid, memory):
                send([pid], signal.SIGSTOP)
                flush(pid, memory)
                os.kill(pid, signal.SIGCONT)


def end(memories: "dict[int, int]") -> None:
    left = list(memories)
    for rounds_left in reversed(range(ROUNDS)):
        send(left, signal.SIGSTOP)
        left = [pid for pid in left if condition(pid) != "Z"]
        pipes = {name for pid in left for name in (stream(pid, 1), stream(pid, 2)) if name.startswith("pipe:")}
        fed = [pid for pid in left if rounds_left and stream(pid, 0) in pipes]
        fronts = [pid for pid in left if pid not in fed]
        for pid in fronts:
            flush(pid, memories[pid])
        send(fronts, signal.SIGKILL)
        send(fed, signal.SIGCONT)
        left = fed


if __name__ == "__main__":
    pairs = (word.split(":") for word in sys.argv[2:])
    {"peek": peek, "end": end}[sys.argv[1]]({int(pid): int(descriptor) for pid, descriptor in pairs})
