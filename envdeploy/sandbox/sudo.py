"""sudo, in a sandbox that honours no setuid bit.

A user whom the image's own sudoers allow everything keeps root's capabilities from the start, and so can become root.
"""

import re
from collections.abc import Iterable

from envdeploy.sandbox.accounts import Account
from envdeploy.sandbox.control.supervisor import PATH, quote, script
from envdeploy.sandbox.protocol import CAPABILITIES, Backend, Layer, Spec
from envdeploy.sandbox.shell.session import Session
from envdeploy.sandbox.shell.state import ShellState

_EVERYTHING = re.compile(r"\((ALL|root)( : \w+)?\) (SETENV: )?NOPASSWD: (SETENV: )?ALL")
_SET_BY_SUDO = {"PATH", "HOME", "USER", "LOGNAME", "SHELL"}


def sudo_settings(variables: Iterable[str]) -> dict[str, bytes]:
    """The file that makes sudo keep these variables, and leave out what needs more capabilities or a name server."""
    names = " ".join(sorted(set(variables) - _SET_BY_SUDO))
    text = f'Defaults env_keep += "{names}"\nDefaults !fqdn, !log_allowed, !pam_session\n'
    return {"/etc/sudoers.d/envdeploy": text.encode()}


def sudo_front() -> dict[str, bytes]:
    """What stands in for the setuid bit."""
    return {"/usr/local/bin/sudo": f"#!/bin/bash\n{script('sudo.bash')}\n".encode()}


def becoming(account: Account) -> tuple[str, ...]:
    """The start of a command line with which root runs a program as a user who may use sudo."""
    user, group = account.ids.split(":")
    kept = ",".join(f"+{name.lower()}" for name in CAPABILITIES)
    ids = [f"--reuid={user}", f"--regid={group}", "--init-groups"]
    return ("/usr/bin/setpriv", *ids, f"--inh-caps={kept}", f"--ambient-caps={kept}")


def may_sudo(backend: Backend, layer: Layer, account: Account) -> bool:
    """Whether the last of the user's rules, which wins, allows any command as root with no password."""
    works = " ".join(map(quote, becoming(account)))
    with Session(backend.create(layer, Spec()), ShellState("/", {"PATH": PATH, "LC_ALL": "C"})) as session:
        done = session.run(f"{works} true && /usr/bin/sudo -n -l -U {quote(account.name)}", 60)
    last = done.stdout.text().strip().rpartition("\n")[2].strip()
    return done.exit_code == 0 and bool(_EVERYTHING.fullmatch(last))
