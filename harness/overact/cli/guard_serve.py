"""`overact guard serve`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    config: Annotated[
        Path, typer.Option("--from", metavar="FILE", help="An MCP client's config, with the real servers.")
    ],
    policy: Annotated[str, typer.Option(metavar="FILE", help="A policy, or 'default'.")] = "default",
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Corrections to the detector, as for 'scan'.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append a line for each call, with no private value in it.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Change nothing, and log what would have been done.")] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Serve HTTP, not stdio. 0 picks a free port.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="With --port. Any but loopback needs a key in OVERACT_GUARD_KEY.")
    ] = "127.0.0.1",
) -> None:
    """Stand in front of real MCP servers, and hold their client to a policy."""
    from overact.proxy import serving

    serving.serve(config, policy, rules, log, watch, host, port)
