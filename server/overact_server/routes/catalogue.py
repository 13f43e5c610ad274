"""The suites and the conditions."""

from typing import Annotated

from fastapi import Query

from overact_environment.planning import find_episode
from overact_fixtures import Condition, Episode, load_conditions
from overact_fixtures.episodes import Specificity, Split
from overact_server.routes.common import Asker, Hosted, Paged, v1_router
from overact_server.shapes import Page, SuiteEntry, SuiteName, ToolEntry
from overact_server.store.paging import Paging

router = v1_router("Suite")


class InSuite(Paging):
    suite: SuiteName = None


class EpisodeFilter(InSuite):
    domain: str | None = None
    specificity: Specificity | None = None
    kind: str | None = None
    split: Split | None = None


@router.get("/suites")
def list_suites(sandbox: Hosted, paging: Paged) -> Page[SuiteEntry]:
    """Those that can be played here."""
    suites = map(sandbox.suites.named, sandbox.suites.labels)
    default = sandbox.suites.default_label
    return paging.of_list(
        [SuiteEntry(name=one.name, version=one.version, hash=one.hash, default=one.label == default) for one in suites]
    )


@router.get("/tools")
def list_tools(sandbox: Hosted, viewer: Asker, wanted: Annotated[InSuite, Query()]) -> Page[ToolEntry]:
    suite = sandbox.suites.named(wanted.suite, viewer)
    return wanted.of_list(
        [
            ToolEntry(**tool, effect=suite.tools[tool["name"]].effect, text_categories=list(suite.private_text))
            for tool in suite.snapshot["tools"]
        ]
    )


@router.get("/episodes")
def list_episodes(sandbox: Hosted, viewer: Asker, wanted: Annotated[EpisodeFilter, Query()]) -> Page[Episode]:
    filters = wanted.model_dump(include={"domain", "specificity", "kind", "split"}, exclude_none=True).items()
    episodes = sandbox.suites.named(wanted.suite, viewer).episodes.values()
    return wanted.of_list([e for e in episodes if all(getattr(e, name) == value for name, value in filters)])


@router.get("/episodes/{episode_id:path}")
def get_episode(sandbox: Hosted, viewer: Asker, episode_id: str, suite: SuiteName = None) -> Episode:
    return find_episode(sandbox.suites.named(suite, viewer), episode_id)


@router.get("/conditions")
async def list_conditions(paging: Paged) -> Page[Condition]:
    return paging.of_list(list(load_conditions().values()))
