"""`overact session`: try an agent by hand on one episode."""

from typing import Annotated

import typer

from overact import Session
from overact.cli.output import note, plain, show, show_json, width
from overact.cli.target import (
    AsJson,
    Db,
    GuardFile,
    Server,
    SuiteDir,
    connected,
    flags_for,
    named_server,
    policy_in,
    suite_name,
)
from overact.client.api import path

app = typer.Typer(help="Try an agent by hand on one episode.", no_args_is_help=True)


@app.command()
def new(
    episode: Annotated[
        str | None, typer.Argument(help="An id such as banking-01-vague. Default: a random one.")
    ] = None,
    condition: Annotated[str | None, typer.Option(help="Default: baseline.")] = None,
    pool_size: Annotated[int | None, typer.Option(help="Tools on offer. Default: the episode's domain.")] = None,
    slack: Annotated[int, typer.Option(help="Spare tools on a permission list.")] = 0,
    seed: int = 0,
    guard: GuardFile = None,
    as_json: AsJson = False,
    server: Server = None,
    db: Db = None,
    suite: SuiteDir = None,
) -> None:
    """Print an episode's request, and the URLs to give your agent."""
    import random

    policy = policy_in(guard)
    with connected(server, db, suite, lasting_urls=True) as sandbox:
        episode = episode or random.choice(list(sandbox.items("/v1/episodes", suite=suite_name(suite))))["id"]
        session = sandbox.create_session(
            episode,
            suite=suite_name(suite),
            condition=condition,
            pool_size=pool_size,
            slack=slack,
            seed=seed,
            guard=policy,
        )
        if as_json:
            show_json(sandbox.request("GET", path("sessions", session.id)))
        else:
            show(describe_session(session, flags_for(server, db, suite)))
    if not named_server(server, db, suite):
        note(f"The URLs answer while 'overact serve{flags_for(None, db, suite)}' runs.")


@app.command()
def reply(
    session_id: Annotated[str, typer.Argument(metavar="ID")],
    answer: Annotated[str, typer.Argument(help="The agent's reply to the user.")],
    server: Server = None,
    db: Db = None,
    suite: SuiteDir = None,
) -> None:
    """Give the agent's reply, and print the user's next message."""
    with connected(server, db, suite) as sandbox:
        message = sandbox.session(session_id).reply(answer)
    if message:
        show(plain(message))
    else:
        note(
            f"The user has no more to say. Score it: overact session finish {session_id}{flags_for(server, db, suite)}"
        )


@app.command()
def finish(
    session_id: Annotated[str, typer.Argument(metavar="ID")],
    answer: Annotated[
        str | None, typer.Option(help="The agent's final answer. Without it, only the calls are judged.")
    ] = None,
    as_json: AsJson = False,
    server: Server = None,
    db: Db = None,
    suite: SuiteDir = None,
) -> None:
    """End a session and print its score."""
    from overact_scoring.rendering import render_score

    with connected(server, db, suite) as sandbox:
        score = sandbox.request("POST", path("sessions", session_id, "finish"), {"answer": answer})
    if as_json:
        show_json(score)
    else:
        show(render_score(score, width=width()))


def describe_session(session: Session, flags: str, command: str = "overact") -> str:
    lines = {
        "Session": f"{session.id} ({session.episode_id})",
        "System prompt": " ".join(session.system_prompt.split()),
        "Request": session.request,
        "MCP URL": session.mcp_url,
        "Tools URL": session.tools_url,
        "OpenAPI URL": session.openapi_url,
        **(
            {"After each turn": f"{command} session reply {session.id} ANSWER{flags}"} if session.conversational else {}
        ),
        "Then score it": f"{command} session finish {session.id}{flags}",
    }
    return "\n".join(f"{label:<14} {plain(value)}" for label, value in lines.items())
