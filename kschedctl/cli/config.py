"""`kschedctl config`."""

import typer

app = typer.Typer()
