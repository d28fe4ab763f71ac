"""The `envdeploy` command."""

import importlib
import io
import keyword
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from envdeploy.cli.interrupts import repeating_lost_interrupts
from envdeploy.cli.terminal import complain
from envdeploy.errors import EnvDeployError, UsageError

__all__ = ["main"]

# In the order of `--help`. The modules import what is heavy inside `command`, so that the help comes at once.
COMMANDS = (
    "run",
    "play",
    "start",
    "step",
    "serve",
    "tasks",
    "author",
    "new",
    "record",
    "audit",
    "import",
    "export",
    "report",
    "doctor",
    "clean",
)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line. Exit status: 0 done, 1 a check failed or the machine lacks something, 2 bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for locales that are not UTF-8
    try:
        with repeating_lost_interrupts():
            _build_app()(args=arguments, prog_name="envdeploy")
    except EnvDeployError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain once more when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except OSError as error:
        if error.filename is None:
            raise
        complain(f"{error.filename}: {error.strerror}.")
        sys.exit(2)
    sys.exit(0)


def _build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.commands.{name}{'_' if keyword.iskeyword(name) else ''}")
        app.command(name, context_settings=getattr(module, "PARSING", None))(module.command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"envdeploy {version('envdeploy')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and stop.")
    ] = False,
) -> None:
    """Environments in which an agent learns to deploy research code."""
