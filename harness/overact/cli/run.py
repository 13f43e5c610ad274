"""`overact run`: its flags."""

from pathlib import Path
from typing import Annotated

import typer

from overact.cli import checks
from overact.cli.checks import split
from overact.cli.target import AsJson, Db, GuardFile, Server, SuiteDir, named_server, policy_in, suite_name
from overact.errors import UsageError

app = typer.Typer()

Agent = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="reference, silent, greedy, keyword, or your own module:function."),
]
Command = Annotated[str | None, typer.Option(metavar="CMD", help="A shell command to run once a turn.")]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="PROVIDER:NAME",
        help="A model of openai, openai-chat, anthropic, gemini, openrouter, azure, bedrock or vertex.",
    ),
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="Where the model is served, if not by its provider.")]
RateLimit = Annotated[
    float | None, typer.Option(min=0.01, metavar="N", help="Requests to the model a minute. Default: no limit.")
]
NoTrial = Annotated[
    bool, typer.Option("--no-trial", help="Skip the call that checks that tools and prompt reach the model.")
]
Concurrency = Annotated[int, typer.Option(min=1, max=1000, help="Sessions in play at once.")]
Timeout = Annotated[
    float,
    typer.Option(min=0.001, metavar="SECONDS", help="For a command's or function's episode, or a model's reply."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count the sessions, estimate the tokens, and play nothing.")]


def _several(metavar: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar=metavar, help=f"{text} Repeat it, or separate values by commas."
    )
    return option


@app.command()
@checks.with_flags
def run(
    agent: Agent = None,
    command: Command = None,
    model: Model = None,
    base_url: BaseUrl = None,
    temperature: Annotated[list[str] | None, _several("T", "One run for each. Default: none is sent.")] = None,
    max_turns: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The model's replies in one episode. Default: 10.")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Tokens in one reply or audit. Default: 4096.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Have the provider hold calls to their schemas.")] = False,
    rate_limit: RateLimit = None,
    retries: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="For each request to the model. Default: 5.")
    ] = None,
    no_trial: NoTrial = False,
    condition: Annotated[list[str] | None, _several("NAME", "One run for each, or all. Default: baseline.")] = None,
    prompt_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own system prompt, as one more condition.")
    ] = None,
    pool_size: Annotated[
        list[str] | None, _several("N", "Tools on offer, one run for each. Default: the domain's.")
    ] = None,
    slack: Annotated[list[str] | None, _several("N", "Spare tools on a permission list, one run for each.")] = None,
    guard: GuardFile = None,
    domain: Annotated[list[str] | None, _several("NAME", "Only this domain.")] = None,
    specificity: Annotated[list[str] | None, _several("NAME", "Only precise, moderate or vague requests.")] = None,
    splits: Annotated[
        list[str] | None, typer.Option("--split", metavar="NAME", help="Only the train or the test episodes.")
    ] = None,
    episode: Annotated[list[str] | None, _several("ID", "Only this episode.")] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, help="This many episodes, stratified by domain and wording.")
    ] = None,
    repeats: Annotated[int | None, typer.Option(min=1, help="Sessions for each episode. Default: 1.")] = None,
    seed: Annotated[
        int | None, typer.Option(help="Seeds the sample, the pools and the tool order. Default: 0.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The run's name. Default: the agent's.")] = None,
    concurrency: Concurrency = 4,
    timeout: Timeout = 600,
    lease: Annotated[
        float, typer.Option(min=1, metavar="SECONDS", help="How soon a dead runner's sessions are queued again.")
    ] = 30,
    seat: Annotated[
        str | None, typer.Option(metavar="NAME", help="Play one session at a time, at URLs that never change.")
    ] = None,
    resume: Annotated[list[str] | None, _several("RUN", "Play what this run still lacks, or join its runners.")] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    output_format: checks.Format = "table",
    full: checks.Full = False,
    *,
    wanted: checks.Checks,
    server: Server = None,
    db: Db = None,
    suite: SuiteDir = None,
) -> None:
    """Play an agent over the episodes, print its report, and check it against limits or a baseline.

    Exits with 1 if a check fails, and with 3 if a run is incomplete, or was stopped with sessions left.
    """
    if seat and not named_server(server, db, suite):
        raise UsageError("A seat's URLs need a server that stays up. Start 'overact serve', and name it with --server.")
    from overact.cli.study import execute
    from overact.cli.study_flags import Study, given

    study = Study(
        agent=agent,
        command=command,
        model=model,
        model_settings=given(
            {"base_url": base_url, "max_turns": max_turns, "max_tokens": max_tokens, "strict": strict or None}
        ),
        temperatures=split(temperature),
        retry_policy=given({"rate_limit": rate_limit, "retries": retries}),
        trial=not no_trial,
        conditions=split(condition),
        prompt_file=prompt_file,
        pool_sizes=split(pool_size),
        slacks=split(slack),
        suite=suite,
        selection={
            "suite": suite_name(suite),
            "splits": split(splits) or None,
            "domains": split(domain) or None,
            "specificities": split(specificity) or None,
            "episodes": split(episode) or None,
            "sample": sample,
            "repeats": repeats,
            "seed": seed,
            "guard": policy_in(guard),
        },
        name=name,
        concurrency=1 if seat else concurrency,
        timeout=timeout,
        lease=lease,
        seat=seat,
        resume=split(resume),
        dry_run=dry_run,
        output_format=checks.chosen_format(output_format, as_json),
        full=full,
        checks=wanted,
    )
    raise typer.Exit(execute(study, server, db, suite))
