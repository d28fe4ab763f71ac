"""System calls that wait until the keeper has looked at them. The kernel allows a process one such listener."""

import contextlib
import os
import queue
import select
import threading

from . import seccomp, system
from .allocating import Allocations
from .renaming import Renames


def hold_calls(allocations: Allocations, renames: Renames | None) -> bool:
    """Serves the calling thread and all that it starts, until the last of them has ended. False if it cannot."""
    installed: queue.Queue[int | None] = queue.Queue()
    # The thread comes first, or it would be held too.
    threading.Thread(target=_serve, args=(installed, allocations, renames), daemon=True).start()
    listener = None
    with contextlib.suppress(OSError):  # The machine's own container may have the listener.
        listener = system.hold_calls(seccomp.holding_program(renames=renames is not None))
    installed.put(listener)
    return listener is not None


def _serve(installed: queue.Queue[int | None], allocations: Allocations, renames: Renames | None) -> None:
    if (listener := installed.get()) is None:
        return
    events = select.poll()
    events.register(listener, select.POLLIN)
    while events.poll()[0][1] & select.POLLIN:
        with contextlib.suppress(OSError):  # The caller was killed.
            call, error = system.next_call(listener), 0
            if call.number == seccomp.fallocate_number():
                error = allocations.refusal(call)
            elif renames:
                renames.prepare(listener, call)
            system.answer(listener, call, error)
    os.close(listener)
