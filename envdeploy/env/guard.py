"""One call at a time for an env, and a clear error where this process has run out of descriptors."""

import errno
import functools
import os
import resource
import threading
import weakref
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from envdeploy.errors import MORE_DESCRIPTORS, SetupError, UsageError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Env = TypeVar("_Env")

# Kept apart from the envs, so that an idle one can be pickled, and a forked child starts with none held.
_locks: weakref.WeakKeyDictionary[Any, threading.RLock] = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_locks.clear)


def exclusive(
    method: Callable[Concatenate[_Env, _Arguments], _Result],
) -> Callable[Concatenate[_Env, _Arguments], _Result]:
    """Refuses a call while another thread's runs on the same env, which goes on undisturbed."""

    @functools.wraps(method)
    def guarded(env: _Env, /, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        lock = _locks.setdefault(env, threading.RLock())
        if not lock.acquire(blocking=False):
            raise UsageError(
                f"{method.__name__}() was called while another call to this env is running. "
                "Wait for that one, or give each thread an env of its own, as fork() does."
            )
        try:
            return method(env, *arguments, **keywords)
        except OSError as error:
            if error.errno != errno.EMFILE:
                raise
            limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
            raise SetupError(
                f"This process has used all of its {limit} file descriptors. {MORE_DESCRIPTORS}"
            ) from error
        finally:
            lock.release()

    return guarded
