import pytest

from tests.dashboard.support import hosting


@pytest.fixture
def site(db):
    with hosting(db) as live:
        yield live
