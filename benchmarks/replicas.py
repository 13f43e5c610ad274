"""PostgreSQL with one and two replicas"""

import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import sqlalchemy as sa

from benchmarks.load import COLUMNS, CONNECTIONS, Requests, Turn, cells, load
from benchmarks.options import Options
from benchmarks.processes import Server, sandbox
from benchmarks.tables import print_table
from benchmarks.traffic import check_log, open_traffic


def run(options: Options) -> None:
    if not options.postgres:
        return print("Not measured: give --postgres URL.")
    with _database(options.postgres) as db, sandbox(db) as first, sandbox(db) as second, first.connect() as client:
        requests = open_traffic(client).rest()
        warm_up = _spread([first, second], requests, options.scaled(5))
        rounds = [
            [_spread(replicas, requests, options.seconds) for replicas in ([first], [first, second])]
            for _ in range(options.rounds)
        ]
        one, two = zip(*rounds, strict=True)
        print_table(["Replicas", *COLUMNS], [["1", *cells(one)], ["2", *cells(two)]])
        check_log(db, sum(turn.answered for turn in (warm_up, *one, *two)))


def _spread(replicas: Sequence[Server], requests: Requests, seconds: int) -> Turn:
    """The connections are split between the replicas, with no proxy. The latencies are the slower replica's."""
    with ThreadPoolExecutor() as pool:
        turns = list(pool.map(lambda to: load(to.url, requests, seconds, CONNECTIONS // len(replicas)), replicas))
    answered = sum(turn.answered for turn in turns)
    return Turn(answered, answered / seconds, max(turn.median for turn in turns), max(turn.p99 for turn in turns))


@contextmanager
def _database(server: str) -> Iterator[str]:
    name = f"benchmark_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
