"""`overact serve`."""

from typing import TYPE_CHECKING, Annotated

import typer

from overact.cli.output import note
from overact.cli.target import Db

if TYPE_CHECKING:
    from overact_server.sandbox import Sandbox

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1. Any other address needs an API key.")] = None,
    port: Annotated[int | None, typer.Option(help="Default: 8000. 0 picks a free one.")] = None,
    db: Db = None,
    suite: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME_OR_DIR", help="A suite to host beside the built-in ones. The first is the default."),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Server processes. Default: 1.")] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="On an empty database, play a recorded model and scripted agents.")
    ] = False,
) -> None:
    """Serve the tools, the log and the dashboard."""
    from overact_server import serving
    from overact_server.settings import read_settings

    def on_ready(sandbox: "Sandbox") -> None:
        note(f"Serving at {sandbox.settings.url} (API docs at /docs), with the database {sandbox.database}")
        if demo:
            from overact.cli.demo import start_demo

            start_demo(sandbox.settings, sandbox.suite)

    serving.serve(read_settings(host=host, port=port, db=db, suite=suite or None, workers=workers), on_ready, note)
