"""A page as headless Chromium shows it."""

import os
import shutil
import subprocess
import tempfile

PROGRAM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


def chromium(url, *flags):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [PROGRAM, "--headless", *_QUIET.split(), "--disable-sync", f"--user-data-dir={profile}", *as_root]
        return subprocess.run([*command, *flags, url], capture_output=True, text=True, check=True, timeout=240).stdout


def rendered(page, fragment=""):
    """The page's DOM once its script has settled."""
    return chromium(page.as_uri() + fragment, "--virtual-time-budget=60000", "--dump-dom")
