"""`envdeploy doctor`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from envdeploy import packages, sandbox
from envdeploy.cli.terminal import JsonFlag, console, plain, print_json, say, table


def command(
    nodes: Annotated[bool, typer.Option("--nodes", help="Check every node of the Ray cluster.")] = False,
    address: Annotated[str | None, typer.Option(help="The Ray cluster to join. Implies --nodes.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what works on this machine, and how to mend what does not.

    The exit status is 1 if a machine has no backend that works.
    """
    if nodes or address:
        from envdeploy.distributed import on_every_node

        results = on_every_node(_diagnose, address=address)
        machines = [{"node": result.node, **_judged(result.value or (), result.error)} for result in results]
        outcome = {"ok": all(machine["ok"] for machine in machines), "nodes": machines}
    else:
        outcome = _judged(_diagnose(), "")
        machines = [outcome]
    if as_json:
        print_json(outcome)
    else:
        for machine in machines:
            _show(machine)
    if not outcome["ok"]:
        raise typer.Exit(1)


def _diagnose() -> list[dict[str, Any]]:
    findings: list[Any] = [*sandbox.diagnose(), *packages.diagnose()]
    return [{key: getattr(finding, key) for key in ("name", "ok", "detail", "remedy")} for finding in findings]


def _judged(findings: Sequence[dict[str, Any]], error: str) -> dict[str, Any]:
    backends = [found["name"].split()[0] for found in findings if found["ok"] and found["name"].endswith(" backend")]
    return {"ok": bool(backends), "backends": backends, "error": error, "findings": list(findings)}


def _show(machine: dict[str, Any]) -> None:
    if "node" in machine:
        say(f"\n{machine['node']}", "bold")
    if machine["error"]:
        say(f"It could not be checked: {machine['error']}", "red")
        return
    listing = table("", "check", "found")
    for finding in machine["findings"]:
        mark = plain("ok", "green") if finding["ok"] else plain("no", "red")
        listing.add_row(mark, plain(finding["name"], "bold"), plain(finding["detail"]))
    console().print(listing)
    # Outside the table, so that a long command is not wrapped and can be copied.
    for finding in machine["findings"]:
        if not finding["ok"] and finding["remedy"]:
            say(f"\nTo mend {finding['name']}:", "bold")
            say(f"  {finding['remedy']}")
    if machine["ok"]:
        say(f"\nEpisodes can run here, on {' and '.join(machine['backends'])}.", "green")
    else:
        say("\nEpisodes cannot run here: no backend works.", "red")
