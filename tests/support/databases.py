import secrets
from contextlib import contextmanager

import psycopg
import sqlalchemy as sa


@contextmanager
def fresh_database(folder, postgres=None):
    if postgres is None:
        yield str(folder / "test.db")
        return
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield sa.make_url(postgres).set(database=name).render_as_string(hide_password=False)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
