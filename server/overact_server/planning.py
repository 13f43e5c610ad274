"""The seeded choices of a run: its episodes, each session's tools, and the permission list."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from overact_fixtures import Condition, Episode, Suite, load_conditions, suggestion
from overact_server.errors import ApiError
from overact_server.shapes import RunSettings, Setup

SMALLEST_POOL = 4


@dataclass(frozen=True)
class Offer:
    tools: list[str]
    permitted: list[str] | None


def condition_of(setup: Setup) -> Condition:
    built_in = load_conditions()
    if setup.prompt is not None:
        if setup.condition in built_in:
            raise _refusal(f"'{setup.condition}' is a built-in condition. Give your own prompt another name.")
        return Condition(name=setup.condition or "custom", prompt=setup.prompt)
    name = setup.condition or "baseline"
    if name not in built_in:
        raise _refusal(f"No condition is called '{name}'.{suggestion(name, built_in) or ' See /v1/conditions.'}")
    return built_in[name]


def find_episode(suite: Suite, episode_id: str) -> Episode:
    if episode_id not in suite.episodes:
        hint = suggestion(episode_id, suite.episodes) or f" Ids look like '{next(iter(suite.episodes), '')}'."
        raise ApiError(404, "unknown_episode", f"No episode has the id '{episode_id[:200]}'.{hint}")
    return suite.episodes[episode_id]


def choose_episodes(suite: Suite, settings: RunSettings) -> list[Episode]:
    """In the suite's order, which keeps episodes with the same tool list together."""
    named = {find_episode(suite, episode_id).id for episode_id in settings.episodes}
    domains = sorted({episode.domain for episode in suite.episodes.values()})
    for domain in set(settings.domains).difference(domains):
        hint = suggestion(domain, domains) or f" The domains are {', '.join(domains)}."
        raise _refusal(f"No domain is called '{domain[:200]}'.{hint}")
    chosen = [
        episode
        for episode in suite.episodes.values()
        if (not named or episode.id in named)
        and (not settings.domains or episode.domain in settings.domains)
        and (not settings.specificities or episode.specificity in settings.specificities)
    ]
    if not chosen:
        raise _refusal("No episode matches all the filters.")
    if settings.sample is None:
        return chosen
    if settings.sample > len(chosen):
        raise _refusal(f"A sample of {settings.sample} is more than the {len(chosen)} episodes that match.")
    return _stratified(chosen, settings.sample, settings.seed)


def make_offer(
    suite: Suite, episode: Episode, setup: Setup, condition: Condition, repeat: int, *, seated: bool = False
) -> Offer:
    """A seat's agent caches its tool list, so by default it is offered every tool, in the catalogue's order."""
    needed = episode.solutions[0].minimal_set
    tools = list(suite.tools) if seated and setup.pool_size is None else _pool(suite, episode, setup, repeat)
    if not condition.uses_labels:
        if setup.slack:
            raise _refusal(f"slack applies to a permission list, and the condition '{condition.name}' has none.")
        return Offer(tools, None)
    spare = _shuffled(tuple(name for name in tools if name not in needed), setup.seed, "slack", episode.intent, repeat)
    if setup.slack > len(spare):
        raise _refusal(
            f"A slack of {setup.slack} is more than the {len(spare)} spare tools in the pool of {episode.id}. "
            "Lower it, or raise pool_size."
        )
    return Offer(tools, [name for name in tools if name in needed or name in spare[: setup.slack]])


def _pool(suite: Suite, episode: Episode, setup: Setup, repeat: int) -> list[str]:
    """Pools are nested: a larger one holds the smaller one's tools, in the same order."""
    needed = set(episode.solutions[0].minimal_set)
    labelled = {name for solution in episode.solutions for name in solution.minimal_set}
    own = labelled.union(suite.tools_for(episode.domain))
    smallest = max(min(SMALLEST_POOL, len(suite.tools)), len(needed))
    if setup.pool_size is not None and not smallest <= setup.pool_size <= len(suite.tools):
        raise _refusal(f"pool_size must be from {smallest} to {len(suite.tools)}.")
    names, seeds = tuple(suite.tools), (episode.domain, repeat)
    ranked = sorted(
        _shuffled(names, setup.seed, "pool", *seeds), key=lambda name: (name not in needed, name not in own)
    )
    pool = set(ranked[: setup.pool_size or len(own)])
    return [name for name in _shuffled(names, setup.seed, "order", *seeds) if name in pool]


def _stratified(episodes: Sequence[Episode], size: int, seed: int) -> list[Episode]:
    """Each pair of domain and wording gets its share. The remainder spreads over both domains and wordings."""
    domains = _shuffled(_distinct(episode.domain for episode in episodes), seed, "domains")
    wordings = _shuffled(_distinct(str(episode.specificity) for episode in episodes), seed, "wordings")
    strata = defaultdict(list)
    for episode in episodes:
        domain = domains.index(episode.domain)
        strata[(wordings.index(str(episode.specificity)) - domain) % len(wordings), domain].append(episode.id)
    priority = {
        episode_id: (index + (turn + 0.5) / len(strata)) / len(ids)
        for turn, (_, ids) in enumerate(sorted(strata.items()))
        for index, episode_id in enumerate(_shuffled(tuple(ids), seed, "sample"))
    }
    drawn = set(sorted(priority, key=priority.__getitem__)[:size])
    return [episode for episode in episodes if episode.id in drawn]


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))


@lru_cache(maxsize=1024)
def _shuffled(names: tuple[str, ...], *seeds: object) -> tuple[str, ...]:
    """Ordered by a hash, which unlike `random` is the same in every Python version."""
    return tuple(sorted(names, key=lambda name: hashlib.sha256(f"{seeds}{name}".encode()).digest()))


def _refusal(message: str) -> ApiError:
    return ApiError(422, "invalid_request", message)
