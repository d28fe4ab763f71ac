"""Harbor's trials on native sandboxes: `NativeEnvironment` is its environment provider, `ForkVerifier` a verifier."""

import importlib.util
from typing import Any

from envdeploy.errors import SetupError

__all__ = ["ForkVerifier", "NativeEnvironment"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if importlib.util.find_spec("harbor") is None:
        raise SetupError(f"{name} needs Harbor, on Python 3.12 or later: pip install 'envdeploy[harbor]'")
    module = {"ForkVerifier": "verifier", "NativeEnvironment": "provider"}[name]
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
