import json
from contextlib import closing

import pytest

from tests.release.stored import DATA, restore
from tests.support.servers import Live, running


@pytest.fixture(scope="session")
def names():
    return json.loads((DATA / "names.json").read_text())


@pytest.fixture(scope="module")
def released_db(module_db, tmp_path_factory):
    return restore("overact.db", "0002", module_db, tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="module")
def upgraded(released_db, names):
    """A server on that database, with the suite that it was made on, as the team `lab-a` sees it."""
    with (
        running(db=released_db, suite="overact@1") as live,
        closing(Live(live.url, released_db, names["keys"]["lab-a"])) as team,
    ):
        yield team
