"""Applying a patch to a sandbox: whole, or not at all."""

import contextlib

from envdeploy.episode.actions.parsing import BadAction
from envdeploy.episode.actions.patches import FileChange, plan_patch
from envdeploy.sandbox.shell.files import check_writable, copy_mode, missing_folder, remove, set_executable, write_file
from envdeploy.sandbox.shell.session import Session


def apply_patch(session: Session, diff: str, workspace: str) -> tuple[FileChange, ...]:
    """Raises BadAction, with every file as it was."""

    def read(path: str) -> bytes | None:
        try:
            return session.sandbox.read_file(path)
        except FileNotFoundError:
            return None

    changes = plan_patch(diff, read, workspace)
    with contextlib.ExitStack() as undo:
        try:
            check_writable(session, [change.path for change in changes if change.after is not None])
            for change in changes:
                made = missing_folder(session, change.path) if change.before is None else None
                undo.callback(_restore, session, made or change.path, change.before)
                if change.after is None:
                    remove(session, change.path)
                    continue
                write_file(session, change.path, change.after)
                if change.renamed_from and change.executable is None:
                    copy_mode(session, change.renamed_from, change.path)
            for change in changes:  # Last, since undoing restores content only.
                if change.executable is not None and change.after is not None:
                    set_executable(session, change.path, change.executable)
        except OSError as error:
            raise BadAction(f"The patch was not applied. {error}") from None
        undo.pop_all()
    return tuple(changes)


def describe(changes: tuple[FileChange, ...], workspace: str) -> str:
    verbs = {(True, False): "created", (False, True): "deleted"}
    return "".join(
        f"{verbs.get((each.before is None, each.after is None), 'patched')} {each.path.removeprefix(workspace + '/')}\n"
        for each in changes
    )


def _restore(session: Session, path: str, content: bytes | None) -> None:
    with contextlib.suppress(OSError):
        remove(session, path) if content is None else write_file(session, path, content)
