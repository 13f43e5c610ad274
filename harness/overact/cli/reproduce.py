"""`overact reproduce`: its flags."""

from typing import Annotated

import typer

from overact.cli import checks, run
from overact.cli.output import INCOMPLETE, show, width
from overact.cli.target import AsJson, Db, Server
from overact.errors import UsageError

app = typer.Typer()


@app.command()
def reproduce(
    agent: run.Agent = None,
    command: run.Command = None,
    model: run.Model = None,
    base_url: run.BaseUrl = None,
    rate_limit: run.RateLimit = None,
    no_trial: run.NoTrial = False,
    sample: Annotated[
        int | None, typer.Option(min=6, metavar="N", help="Shrink the study to N of each suite's episodes.")
    ] = None,
    concurrency: run.Concurrency = 4,
    timeout: run.Timeout = 600,
    resume: Annotated[str | None, typer.Option(metavar="STUDY", help="Play what this study still lacks.")] = None,
    dry_run: run.DryRun = False,
    as_json: AsJson = False,
    output_format: checks.Format = "table",
    server: Server = None,
    db: Db = None,
) -> None:
    """Print the paper's tables beside ours, with a verdict on each of its claims.

    With no agent it replays a capable model's recordings. Exits with 3 if a run is incomplete.
    """
    from overact.reproduction import page
    from overact.reproduction.tables import Results

    chosen = checks.chosen_format(output_format, as_json)
    if not (agent or command or model or resume):
        from overact.reproduction.replay import replay_all

        live = {"base-url": base_url, "rate-limit": rate_limit, "sample": sample, "dry-run": dry_run}
        if stray := [flag for flag, value in live.items() if value]:
            raise UsageError(f"--{stray[0]} needs an agent. Name one with --agent, --command or --model.")
        results, title = Results(replay_all()), "OverAct: the paper's study, on a capable model's recordings"
        return show(page.render(results, chosen, title=title, alerts=[], limits=page.RECORDED_LIMITS, width=width()))

    from overact.cli.reproduce_live import play_study
    from overact.cli.study_flags import Study, given

    study = Study(
        agent=agent,
        command=command,
        model=model,
        model_settings=given({"base_url": base_url}),
        retry_policy=given({"rate_limit": rate_limit}),
        trial=not no_trial,
        name=resume,
        concurrency=concurrency,
        timeout=timeout,
        resume=[resume] if resume else [],
        dry_run=dry_run,
        output_format=chosen,
    )
    if not play_study(study, sample, server, db):
        raise typer.Exit(INCOMPLETE)
