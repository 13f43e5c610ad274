"""The hosted suite and the conditions."""

from typing import Annotated

from fastapi import Query

from overact_fixtures import Condition, Episode, load_conditions
from overact_fixtures.episodes import Specificity
from overact_server.planning import find_episode
from overact_server.routes.common import Hosted, Paged, v1_router
from overact_server.shapes import Page, ToolEntry
from overact_server.store.paging import Paging

router = v1_router("Suite")


class EpisodeFilter(Paging):
    domain: str | None = None
    specificity: Specificity | None = None


@router.get("/tools")
async def list_tools(sandbox: Hosted, paging: Paged) -> Page[ToolEntry]:
    return paging.of_list([ToolEntry(**tool) for tool in sandbox.suite.snapshot["tools"]])


@router.get("/episodes")
async def list_episodes(sandbox: Hosted, wanted: Annotated[EpisodeFilter, Query()]) -> Page[Episode]:
    episodes = sandbox.suite.episodes.values()
    return wanted.of_list(
        [e for e in episodes if wanted.domain in (None, e.domain) and wanted.specificity in (None, e.specificity)]
    )


@router.get("/episodes/{episode_id:path}")
def get_episode(sandbox: Hosted, episode_id: str) -> Episode:
    return find_episode(sandbox.suite, episode_id)


@router.get("/conditions")
async def list_conditions(paging: Paged) -> Page[Condition]:
    return paging.of_list(list(load_conditions().values()))
