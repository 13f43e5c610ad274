"""Browsing a suite's episodes."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from fastapi import Response

from overact_environment.planning import find_episode
from overact_fixtures import Episode, Suite
from overact_scoring.ledger.spellings import normalise
from overact_scoring.reports.results import SPECIFICITIES
from overact_server.dashboard.page_context import Context, Cursor, InSuite, SignedIn, page_router
from overact_server.store.paging import Paging

router = page_router()

_INTENTS_A_PAGE = 30
_FACETS: dict[str, Callable[[Episode], Iterable[str | None]]] = {
    "domain": lambda episode: [episode.domain],
    "wording": lambda episode: [episode.specificity],
    "kind": lambda episode: [episode.kind],
    "split": lambda episode: [episode.split],
    "tool": lambda episode: [name for solution in episode.solutions for name in episode.needs(solution)],
}


def search_episodes(suite: Suite, typed: str) -> list[Episode]:
    """Those whose id and messages hold every word, whatever the case and the punctuation; or that need that tool."""
    words = [normalise(word) for word in typed.split()]

    def matches(episode: Episode) -> bool:
        text = " | ".join(map(normalise, [episode.id, episode.request, *(t.request for t in episode.turns or ())]))
        return all(word in text for word in words) or typed.strip() in _FACETS["tool"](episode)

    return [episode for episode in suite.episodes.values() if not words or matches(episode)]


def other_wordings(suite: Suite, episode: Episode) -> list[Episode]:
    return [other for other in suite.episodes.values() if other.intent == episode.intent and other.id != episode.id]


@router.get("/episodes")
def episodes_page(
    ctx: Context, viewer: SignedIn, suite: InSuite = None, search: str = "", cursor: Cursor = None
) -> Response:
    """Each of `_FACETS` is a parameter too."""
    found = ctx.sandbox.suites.named(suite, viewer)
    chosen = {name: ctx.request.query_params.get(name, "") for name in _FACETS}
    intents: defaultdict[str, list[Episode]] = defaultdict(list)
    for episode in search_episodes(found, search):
        if all(value in _FACETS[name](episode) for name, value in chosen.items() if value):
            intents[episode.intent].append(episode)
    choices = {
        name: sorted({value for episode in found.episodes.values() for value in values(episode) if value})
        for name, values in _FACETS.items()
    }
    choices["wording"].sort(key=SPECIFICITIES.index)
    return ctx.page(
        "episodes.html",
        suite=found,
        in_suite=suite,
        page=Paging(limit=_INTENTS_A_PAGE, cursor=cursor).of_list(list(intents.values())),
        count=sum(map(len, intents.values())),
        choices=choices,
        chosen=chosen | {"search": search},
        cursor=cursor,
    )


@router.get("/episodes/{episode_id:path}")
def episode_page(ctx: Context, viewer: SignedIn, episode_id: str, suite: InSuite = None) -> Response:
    found = ctx.sandbox.suites.named(suite, viewer)
    episode = find_episode(found, episode_id)
    needed = {name for solution in episode.solutions for name in episode.needs(solution)}
    offered = dict.fromkeys([*found.tools_for(episode.domain), *sorted(needed)])
    in_order = sorted(offered, key=lambda name: (name not in needed, name not in (episode.welcome or ())))
    return ctx.page(
        "episode.html",
        suite=found,
        in_suite=suite,
        episode=episode,
        others=other_wordings(found, episode),
        tools=[found.tools[name] for name in in_order],
        needed=needed,
    )
