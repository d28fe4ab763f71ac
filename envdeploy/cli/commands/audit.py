"""`envdeploy audit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from envdeploy.cli.commands.tasks import WhereOption
from envdeploy.cli.terminal import JsonFlag, complain, console, plain, print_json
from envdeploy.errors import TaskError, UsageError

if TYPE_CHECKING:
    from envdeploy.authoring import ProbeResult

_STYLES = {"passed": "green", "warning": "yellow", "failed": "red", "skipped": "yellow"}


def command(
    tasks: Annotated[
        list[str] | None, typer.Argument(metavar="[TASK]...", help="Names, task folders, or folders of task folders.")
    ] = None,
    where: WhereOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Audit every bundled task.")] = False,
    backend: Annotated[str, typer.Option(help="native, docker or auto.")] = "auto",
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the result as a Markdown table.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Certify tasks: sound deployments score 1, and stubs, replays, packaged releases and shortcuts score 0."""
    from envdeploy.authoring import audit, markdown_table
    from envdeploy.tasks.selection import select_tasks

    if markdown and as_json:
        raise UsageError("Choose --markdown or --json, not both.")
    if bool(tasks) == everything and (tasks or not where):
        raise UsageError("Name the tasks to audit, or give --all.")
    chosen = select_tasks(tasks or (), where or ())
    if not chosen:
        raise UsageError("No task meets these conditions.")
    screen = console(stderr=markdown or as_json)

    def show(finding: "ProbeResult") -> None:
        status = plain(f"  {finding.status:<8}", _STYLES[finding.status])
        screen.print(status + plain(f"{finding.probe}: {finding.detail}"), soft_wrap=True)

    audits = []
    for task in chosen:
        screen.print(plain(task.name, "bold"))
        try:
            audits.append(audit(task, backend=backend, on_finding=show))
        except TaskError as error:  # One bad task must not cost the others' results.
            complain(str(error))
        else:
            screen.print(plain(f"{task.name}: {audits[-1].outcome}\n", "bold"))
    if as_json:
        print_json([each.model_dump(mode="json") for each in audits])
    elif markdown:
        print(markdown_table(audits), end="")
    if len(audits) < len(chosen):
        raise typer.Exit(2)
    # A suite may hold a task that this machine cannot run; one that was asked for by name may not.
    if any(each.outcome == "failed" or (tasks and not each.certified) for each in audits):
        raise typer.Exit(1)
