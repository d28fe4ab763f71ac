"""Ctrl-C that is never lost."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def repeating_lost_interrupts() -> Iterator[None]:
    """Python drops an interrupt that strikes in a finalizer, such as the one that releases a layer, and goes on."""
    previous = sys.unraisablehook

    def repeat(dropped: "sys.UnraisableHookArgs") -> None:
        if issubclass(dropped.exc_type, KeyboardInterrupt):
            # From this thread, or from one whose start is waited for, it would strike here and be dropped again.
            _thread.start_new_thread(signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
        else:
            previous(dropped)

    sys.unraisablehook = repeat
    try:
        yield
    finally:
        sys.unraisablehook = previous
