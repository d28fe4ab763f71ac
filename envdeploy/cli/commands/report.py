"""`envdeploy report`."""

from pathlib import Path
from typing import Annotated

import typer

from envdeploy.cli.terminal import JsonFlag, print_json, say, warn


def command(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR", help="Folders of episodes, one a run.")],
    out: Annotated[
        Path | None, typer.Option(help="The page to write. Default: report.html, or none with --json.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare runs on one HTML page that also holds every episode."""
    from envdeploy.cli.progress import show_summary
    from envdeploy.rollouts.metrics.summary import summarize
    from envdeploy.rollouts.report.document import report

    page = out if out or as_json else Path("report.html")
    runs = report(folders, page, warn)
    if as_json:
        pooled = summarize([digest for run in runs for digest in run.digests])
        each = [
            {"name": run.name, "folder": run.folder, "agents": sorted(run.agents), **run.summary.model_dump()}
            for run in runs
        ]
        print_json({**pooled.model_dump(), "runs": each})
        return
    for run in runs:
        say(f"{run.name}: {', '.join(sorted(run.agents))}", "bold")
        show_summary(run.summary)
        say("")
    say(f"Wrote {page}.")
