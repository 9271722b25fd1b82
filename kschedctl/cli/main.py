"""The program. Commands import their engine when they run, so that --help is quick."""

from __future__ import annotations

import gc
import io
import os
import sys
from functools import cache
from typing import Annotated, Any

import typer

from kschedctl import __version__
from kschedctl.cli import config, diff, dry_runs, explain, plugins, snapshot
from kschedctl.cli.options import flattened
from kschedctl.errors import InputError
from kschedctl.render.page import printable

NO_ANSWER = 2

app = typer.Typer(
    name="kschedctl",
    help="Explains kube-scheduler's decisions, on a live cluster or a dump. It never changes a cluster.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    explain.explain,
    dry_runs.place,
    diff.diff,
    dry_runs.capacity,
    dry_runs.drain,
    snapshot.snapshot,
    plugins.plugins,
):
    app.command()(flattened(command))
app.add_typer(config.app, name="config")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kschedctl {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@cache
def _program() -> Any:
    return typer.main.get_command(app)


def run(arguments: list[str]) -> int:
    """The exit status. Whatever goes wrong becomes one line on standard error."""
    try:
        _program().main(arguments, prog_name="kschedctl")
    except SystemExit as end:
        return int(end.code or 0)
    except InputError as error:
        message = str(error)
    except MemoryError:
        message = "out of memory"
    except Exception as error:
        if os.environ.get("KSCHEDCTL_DEBUG"):
            raise
        message = f"this is a bug: {type(error).__name__}: {error}. KSCHEDCTL_DEBUG=1 shows where."
    print(f"error: {printable(message)}", file=sys.stderr)
    return NO_ANSWER


def main() -> None:
    # A cluster is millions of objects without cycles; looking for cycles would double the time.
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
