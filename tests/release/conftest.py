import json
from contextlib import closing

import pytest

from tests.release.stored import DATA, load_as_revision, unpacked
from tests.support.servers import Live, running


@pytest.fixture(scope="session")
def names():
    return json.loads((DATA / "names.json").read_text())


@pytest.fixture(scope="module")
def released_db(module_db, tmp_path_factory):
    """The database that the release wrote, which no later code has opened yet."""
    on_postgres = "://" in module_db
    file = tmp_path_factory.mktemp("released") / "overact.db" if on_postgres else module_db
    with open(file, "wb") as written:
        written.write(unpacked("overact.db"))
    if on_postgres:
        load_as_revision("0002", file, module_db)
    return module_db


@pytest.fixture(scope="module")
def upgraded(released_db, names):
    """A server on that database, with the suite that it was made on, as the team `lab-a` sees it."""
    with (
        running(db=released_db, suite="overact@1") as live,
        closing(Live(live.url, released_db, names["keys"]["lab-a"])) as team,
    ):
        yield team
