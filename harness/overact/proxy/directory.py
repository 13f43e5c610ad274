"""Several servers as one: what they offer together, and which of them a name or a URI means."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterable

from overact.proxy.link import Link
from overact.proxy.messages import INTERNAL_ERROR, INVALID_PARAMS, Failure, Json, part

_MOST_NAMES = 20_000
_LIST_SECONDS = 120

_logger = logging.getLogger(__name__)


class Directory:
    def __init__(self, links: list[Link]) -> None:
        self.links = links
        self._names: dict[str, dict[tuple[Link, str], str]] = {"tools": {}, "prompts": {}}
        self._named: dict[str, dict[str, tuple[Link, Json]]] = {}

    async def open(self) -> None:
        """A server that does not start is left out, unless none does. Raises Failure."""
        outcomes = await asyncio.gather(*(_list(link, "tools") for link in self.links), return_exceptions=True)
        failed = {link: why for link, why in zip(self.links, outcomes, strict=True) if isinstance(why, BaseException)}
        if len(failed) == len(self.links):
            raise Failure(INTERNAL_ERROR, " ".join(map(str, failed.values())))
        for link, why in failed.items():
            _logger.warning("Left out '%s': %s", link.server.name, why)
            await link.close()
            self.links.remove(link)

    def about(self) -> Json:
        """The servers' capabilities and instructions. Tasks are left out: their results would come past the guard."""
        capabilities: Json = {}
        for link in self.links:
            for name, options in without_tasks(part(link.about, "capabilities")).items():
                if isinstance(options, dict):
                    held = capabilities.setdefault(name, {})
                    held |= {key: held.get(key) or value for key, value in options.items()}
        instructions = "\n\n".join(str(text) for link in self.links if (text := link.about.get("instructions")))
        return {"capabilities": capabilities, **({"instructions": instructions} if instructions else {})}

    async def listed(self, kind: str, *, afresh: bool) -> list[tuple[Link, Json]]:
        """A server that fails does not hide what the others have."""
        lists = await asyncio.gather(*(_list(link, kind, afresh) for link in self.links), return_exceptions=True)
        if all(isinstance(items, BaseException) for items in lists):
            raise next(items for items in lists if isinstance(items, BaseException))
        pairs = zip(self.links, lists, strict=True)
        return [(link, item) for link, items in pairs if isinstance(items, list) for item in items]

    async def named(self, kind: str, *, afresh: bool = False) -> dict[str, tuple[Link, Json]]:
        """The `tools` or `prompts`, by the names that the client sees. It is the same object until they change.

        A name that two servers have becomes `SERVER__NAME`. Once given, a name never moves, since rules hang on it.
        """
        if kind in self._named and not afresh and all(link.knows(kind) for link in self.links):
            return self._named[kind]
        items, names = await self.listed(kind, afresh=afresh), self._names[kind]
        uses, taken = Counter(own for _, own in {*names, *_keys(items)}), set(names.values())
        for link, own in _keys(items):
            if (link, own) not in names:
                if len(names) >= _MOST_NAMES:
                    raise Failure(INTERNAL_ERROR, f"The servers have had more than {_MOST_NAMES:,} {kind}.")
                name = own if uses[own] == 1 and own not in taken else f"{link.server.name}__{own}"
                while name in taken:
                    name += "_"
                names[link, own] = name
                taken.add(name)
        named = {names[key]: item for key, item in zip(_keys(items), items, strict=True)}
        if named != self._named.get(kind):
            self._named[kind] = named
        return self._named[kind]

    async def prompt(self, name: object) -> tuple[Link, str]:
        """The server, and the prompt's name there."""
        if not isinstance(name, str) or name not in (prompts := await self.named("prompts")):
            raise Failure(INVALID_PARAMS, f"Unknown prompt: {name}")
        return prompts[name][0], prompts[name][1]["name"]

    async def holders(self, uri: object) -> list[Link]:
        """The servers to ask for a resource: those that list it or a template for it, and else all that have any."""
        links = [link for link in self.links if link.has("resources")]
        if len(links) < 2:
            return links
        resources = await self.listed("resources", afresh=False)
        if listing := [link for link, resource in resources if resource.get("uri") == uri]:
            return listing[:1]
        templates = await self.listed("resources/templates", afresh=False)
        starts = [(str(template.get("uriTemplate")).partition("{")[0], link) for link, template in templates]
        starts.sort(key=lambda pair: -len(pair[0]))
        return list(dict.fromkeys(link for start, link in starts if str(uri).startswith(start))) or links


def without_tasks(capabilities: Json) -> Json:
    rest = {name: options for name, options in capabilities.items() if name != "tasks"}
    if extensions := part(rest, "extensions"):
        rest["extensions"] = {name: one for name, one in extensions.items() if not name.endswith("/tasks")}
    return rest


async def _list(link: Link, kind: str, afresh: bool = False) -> list[Json]:
    await link.open()
    try:
        async with asyncio.timeout(_LIST_SECONDS):
            return await link.listed(kind, afresh=afresh)
    except TimeoutError:
        raise Failure(INTERNAL_ERROR, f"The server '{link.server.name}' did not list its {kind} in time.") from None


def _keys(items: Iterable[tuple[Link, Json]]) -> list[tuple[Link, str]]:
    return [(link, str(item.get("name"))) for link, item in items]
