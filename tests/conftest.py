import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.databases import fresh_database
from tests.support.servers import builtin_suite, running

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--external", action="store_true", help="Also run the tests marked external. None may skip.")
    parser.addoption("--postgres", metavar="URL", help="A PostgreSQL server on which tests may create databases.")
    parser.addoption("--store", choices=["sqlite", "postgres"], default="sqlite", help="What the `db` fixture gives.")


def pytest_configure(config):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each process that a test starts would compile all the source.
    gc.set_threshold(50_000)  # As the program does: modules and suites are no garbage.
    for name in [name for name in os.environ if name.startswith("OVERACT_")]:
        del os.environ[name]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests also wait for servers and disks."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_modifyitems(config, items):
    if not config.getoption("external"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("external")])
        items[:] = [item for item in items if not item.get_closest_marker("external")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("external"):
        report.outcome, report.longrepr = "failed", f"No test may skip under --external: {report.longrepr}"
    return report


def _database(request, folder):
    on_postgres = request.config.getoption("store") == "postgres"
    return fresh_database(folder, request.config.getoption("postgres") if on_postgres else None)


@pytest.fixture
def db(request, tmp_path):
    """An empty database, as a value for --db."""
    with _database(request, tmp_path) as location:
        yield location


@pytest.fixture(scope="session")
def suite():
    return builtin_suite()


@pytest.fixture(scope="module")
def module_db(request, tmp_path_factory):
    with _database(request, tmp_path_factory.mktemp("server")) as location:
        yield location


@pytest.fixture(scope="module")
def server(module_db):
    """A server with the default settings and no keys, shared by a module's tests."""
    with running(db=module_db) as live:
        yield live
