"""Takes out of one result what must not reach the agent: private values, their copies, and a long list's tail."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import chain, compress
from operator import getitem
from typing import Any, Literal, NamedTuple

from overact_guard import wording
from overact_guard.copies import Copies, Held, Spans
from overact_guard.payloads import Visitor, visit
from overact_scoring.ledger.hits import DataKey, Hit, Path
from overact_scoring.ledger.personal.text import is_known_name, step_for
from overact_scoring.ledger.records import leaves_in
from overact_scoring.ledger.structure import Parts, pack, unpack

_GONE: Any = object()
_SCALARS = frozenset({str, int, float, bool, type(None)})
_MOST_STEPS = 12
_DEEPEST = 60
"""`unpack` leaves a deeper string closed."""
_NOT_A_NAME = re.compile(r"[^\w.*]|_")
_ID = re.compile(r"(?:^|[_ -])(?i:id|ids|uuid|cursor)$|[a-z](?:Id|Ids|ID|Cursor)$")
_HEADERS = frozenset({"columns", "column_names", "columnNames", "cols", "headers", "header", "fields"})
_ITEM_STARTS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (r"^(?:[-*•]|[0-9]{1,6}[.)]) ", r"(?:\A|(?<=\n\n))(?=\S)", r"^(?=.)")
]
"""In text, a list's items are its bullets, else its paragraphs, else its lines."""


class Names:
    """Field paths such as `ssn`, `address.city` or `rows.*.city`, in any naming style. Each covers all below it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._steps = {name: steps for name in names if set(steps := _steps(name)) - {"*"}}
        self._covering: dict[tuple[str, ...], list[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._steps)

    def covering(self, keys: tuple[str, ...]) -> list[str]:
        if (found := self._covering.get(keys)) is None:
            path = [step for key in keys for step in _steps(key)]
            starts = range(len(path))
            found = [name for name, steps in self._steps.items() if any(_fits(path, at, steps) for at in starts)]
            self._covering[keys] = found
        return found


@lru_cache(maxsize=4096)
def _steps(name: str) -> tuple[str, ...]:
    steps = _NOT_A_NAME.sub("", name[:200]).casefold().split(".")
    return tuple(step for step in steps[:_MOST_STEPS] if step and not step.isdigit())


def _fits(path: Sequence[str], at: int, steps: tuple[str, ...]) -> bool:
    """`*` stands for one key, or for a list's position, which a path leaves out."""
    if not steps:
        return True
    if steps[0] == "*" and _fits(path, at, steps[1:]):
        return True
    return at < len(path) and steps[0] in ("*", path[at]) and _fits(path, at + 1, steps[1:])


def _keys(path: Path) -> tuple[str, ...]:
    return tuple([step for step in path if isinstance(step, str)])


def _is_key(hit: Hit) -> bool:
    """The value is the key at the end of its path, and not what stands under that."""
    return hit.rule.endswith(" as key")


@dataclass(slots=True)
class Orders:
    """What the policy and the call ask of one result."""

    detect: Callable[[Any], Iterable[Hit]]
    categories: frozenset[str] = frozenset()
    fields: Sequence[str] = ()
    """These and `categories` never come."""
    named: Sequence[str] | None = None
    """Where private values come only on request: the fields and categories that the call names."""
    declared: frozenset[str] = frozenset()
    """A name that is both a declared field and a category means the field."""
    known: str = ""
    """What the agent wrote itself, and an error may quote."""
    max_items: int | None = None
    first_page: int | None = None


class Cut(NamedTuple):
    rule: str
    field: str
    shown: int
    total: int


class _Payload:
    def __init__(self, source: Any, may_cut: bool) -> None:
        self.source, self.may_cut = source, may_cut
        self.data = unpack(source)
        self.whole: dict[Path, Held] = {}
        self.spans: dict[Path, Spans] = {}
        self.touched: defaultdict[Path, set[str | int]] = defaultdict(set)
        """For each list or object, the keys that are in `whole` or `spans`."""
        self.asked_for: set[Path] = set()
        self.long_lists: set[Path] = set()
        """Those that would deliver a private value past the first page."""
        self.has_list = False


class Narrowing:
    """`result` is what is left, and `held` and `cuts` say what is not. Raises for a result that it cannot inspect."""

    def __init__(self, result: Any, orders: Orders) -> None:
        self._orders = orders
        self._named, self._banned = Names(orders.named or ()), Names(orders.fields)
        self._named_categories = {name.casefold() for name in orders.named or ()} - orders.declared
        self._payloads: list[_Payload] = []
        self._copies = Copies()
        self._kept: list[tuple[Any, Path | None, _Payload]] = []
        """Each list and object that is left. The one that holds a payload has no path."""
        self._reasons: dict[tuple[object, ...], Held] = {}
        self._hidden_keys: Collection[str] = ()
        self.held: dict[Held, set[str]] = {}
        """The distinct values of each."""
        self.cuts: dict[Cut, None] = {}
        self.result = result

        visit(result, Visitor(self._inspect, lambda aside: self._inspect(aside, False), self._passes_media))
        roots = [self._root(payload) for payload in self._payloads]
        self._hide_copies()
        narrowed = iter([self._packed(root[0], payload) for root, payload in zip(roots, self._payloads, strict=True)])
        if self.held or self.cuts:
            self.result = visit(result, Visitor(lambda _: next(narrowed), lambda _: next(narrowed), self._passes_media))

    def unmatched(self) -> list[str]:
        """The call's names that stand for nothing in this result."""
        names = [name for name in self._orders.named or () if name not in self._orders.declared]
        paths = {_keys(path) for payload in self._payloads for path, _ in _nodes(payload.data, ())} if names else ()
        matched = {name for keys in paths for name in self._named.covering(keys)}
        return [name for name in names if name not in matched]

    def safe(self, field: str) -> str:
        """A field's path, unless a withheld value is among its keys."""
        return ".".join("*" if key in self._hidden_keys else key for key in field.split("."))

    def _inspect(self, source: Any, may_cut: bool = True) -> Any:
        payload, orders = _Payload(source, may_cut), self._orders
        self._payloads.append(payload)
        hits = list(orders.detect(payload.data))
        asked = [self._is_named(hit) for hit in hits]
        payload.asked_for = {hit.path for hit in compress(hits, asked) if not hit.span and not _is_key(hit)}
        for hit, named in zip(hits, asked, strict=True):
            if hit.category in orders.categories:
                self._hold(payload, hit, self._reason("withhold", hit))
            elif self._banned and self._banned.covering(_keys(hit.path)):
                self._copies.add(hit.text, self._reason("withhold", hit))
            elif not named and not (payload.asked_for and _is_under(hit.path, payload.asked_for)):
                self._hold(payload, hit, self._reason("ask_fields", hit))
            else:
                self._copies.delivered.add(hit.text)
                for depth, step in enumerate(hit.path) if orders.first_page else ():
                    if type(step) is int and step >= (orders.first_page or 0):
                        payload.long_lists.add(hit.path[:depth])
        if self._banned:
            self._hold_fields(payload)
        return source

    def _reason(self, rule: Literal["withhold", "ask_fields"], hit: Hit) -> Held:
        """The rows of a list share theirs."""
        path = hit.path
        if len(path) < 2 or type(path[-2]) is not int or type(path[-1]) is not str:
            return Held(rule, hit.field, hit.category)
        if (held := self._reasons.get(key := (rule, hit.category, path[:-2], path[-1]))) is None:
            held = self._reasons[key] = Held(rule, hit.field, hit.category)
        return held

    def _is_named(self, hit: Hit) -> bool:
        if self._orders.named is None or hit.category in self._named_categories:
            return True
        is_own = bool(self._orders.known) and hit.text in self._orders.known
        return is_own or bool(self._named and self._named.covering(_keys(hit.path)))

    def _hold(self, payload: _Payload, hit: Hit, held: Held) -> None:
        self.held.setdefault(held, set()).add(hit.text)
        self._copies.add(hit.text, held)
        if _is_key(hit):
            self._copies.keys[str(hit.path[-1])] = held
        elif hit.span:
            payload.spans.setdefault(hit.path, []).append((*hit.span, held))
        elif isinstance(node := reduce(getitem, hit.path, payload.data), (dict, list)):
            self._hold_all(payload, hit.path, node, held)
        else:
            payload.whole[hit.path] = held

    def _hold_all(self, payload: _Payload, path: Path, node: Any, held: Held) -> None:
        """A private list or object. The call may have named a part of it."""
        leaves = dict(leaves_in(node, path))
        named = {at for at in leaves if held.rule == "ask_fields" and self._named.covering(_keys(at))}
        for at in leaves.keys() - named:
            self._copies.add(leaves[at], held)
        payload.whole |= dict.fromkeys(leaves.keys() - named if named else [path], held)

    def _hold_fields(self, payload: _Payload) -> None:
        for path, node in _nodes(payload.data, ()):
            if names := self._banned.covering(_keys(path)):
                held = payload.whole[path] = Held("withhold", names[0], None)
                values = self.held.setdefault(held, set())
                if node is not None and not isinstance(node, dict | list):
                    values.add(str(node))
                    self._copies.add(str(node), held)

    def _passes_media(self) -> bool:
        orders = self._orders
        rule: Literal["withhold", "ask_fields"]
        if orders.categories or orders.fields:
            rule = "withhold"
        elif orders.named is None or wording.UNINSPECTED in self._named_categories:
            return True
        else:
            rule = "ask_fields"
        self.held.setdefault(Held(rule, "", wording.UNINSPECTED), {""})
        return False

    def _root(self, payload: _Payload) -> list[Any]:
        for path in filter(None, [*payload.whole, *payload.spans]):
            payload.touched[path[:-1]].add(path[-1])
        root = Parts([payload.data])
        self._kept.append((root, None, payload))
        self._narrow_item(root, 0, (), payload, True, False)
        return root

    def _narrow_item(self, parent: Any, key: Any, path: Path, payload: _Payload, keep: bool, is_text: bool) -> None:
        """`parent` is a copy already. With `keep`, a placeholder stands in for a value that is taken out."""
        node = parent[key]
        if held := payload.whole.get(path):
            parent[key] = _placeholder(held) if keep else _GONE
        elif isinstance(node, (dict, list)):
            if len(path) > _DEEPEST:
                raise RecursionError
            parent[key] = self._narrowed(node, path, payload, is_text, _is_list(parent))
            is_emptied = isinstance(node, list) and node and (*path, 0) in payload.whole and not keep
            if is_emptied and all((*path, index) in payload.whole for index in range(len(node))):
                parent[key] = _GONE
        elif isinstance(node, str | int | float):
            if spans := payload.spans.get(path):
                parent[key] = _replaced(str(node), spans) if keep or isinstance(node, str) else _GONE
        elif node is not None:
            raise TypeError(type(node))

    def _narrowed(self, node: Any, path: Path, payload: _Payload, is_text: bool, is_row: bool) -> Any:
        if type(node) is dict or type(node) is list:
            node = node.copy()
        else:
            is_text = _is_prose(node) if isinstance(node.form.source, str) else is_text
            node = copy(node)
        self._kept.append((node, path, payload))
        touched = payload.touched.get(path, ())
        if isinstance(node, list):
            if not isinstance(node, Parts) and not (is_row and not any(isinstance(one, dict) for one in node)):
                self._cut(node, path, payload)
            for index, item in enumerate(node):
                if index in touched or type(item) not in _SCALARS:
                    self._narrow_item(node, index, (*path, index), payload, True, is_text)
            return node
        if ("mimeType" in node or "media_type" in node) and not node.keys().isdisjoint(("data", "blob")):
            for key in ("data", "blob"):
                if isinstance(node.get(key), str) and not self._passes_media():
                    node[key] = wording.placeholder(wording.UNINSPECTED)
        cuts = len(self.cuts)
        for key in [key for key, item in node.items() if key in touched or type(item) not in _SCALARS]:
            self._narrow_item(node, key, (*path, key), payload, is_text, is_text)
            if node[key] is _GONE:
                del node[key]
        if len(self.cuts) > cuts:
            node |= {key: True for key in ("has_more", "hasMore") if node.get(key) is False}
        return node

    def _cut(self, items: list[Any], path: Path, payload: _Payload) -> None:
        payload.has_list = True
        most, page = self._orders.max_items, self._orders.first_page if path in payload.long_lists else None
        rule, shown = ("first_page", page) if page and not (most and most <= page) else ("max_items", most)
        is_header = path and path[-1] in _HEADERS and not any(isinstance(one, dict | list) for one in items)
        if shown and len(items) > shown and payload.may_cut and not is_header:
            self.cuts[Cut(rule, ".".join(map(_shown, _keys(path))), shown, len(items))] = None
            del items[shown:]

    def _packed(self, data: Any, payload: _Payload) -> Any:
        result, most = pack(data), self._orders.max_items
        if self._hidden_keys and isinstance(result, str):  # A table writes its header as it was.
            spans = self._copies.find([result]).get(0, ())
            result = _replaced(result, [span for span in spans if span[2].rule == "withhold"])
        if most and payload.may_cut and isinstance(result, str) and not payload.has_list and not isinstance(data, dict):
            found = ([start.start() for start in pattern.finditer(result)] for pattern in _ITEM_STARTS)
            starts = next((starts for starts in found if len(starts) > 2), [])
            if len(starts := starts or [line.start() for line in _ITEM_STARTS[-1].finditer(result)]) > most:
                self.cuts[Cut("max_items", "", most, len(starts))] = None
                return result[: starts[most]]
        return result

    def _leaves(self) -> Iterator[tuple[Any, Any, Path, _Payload]]:
        """Each text and number that is left, by what holds it, its key there, and its path."""
        for parent, above, payload in self._kept:
            for key, item in list(parent.items() if isinstance(parent, dict) else enumerate(parent)):
                path = () if above is None else (*above, key)
                if isinstance(item, (str, int, float)) and not isinstance(item, bool) and path not in payload.whole:
                    yield parent, key, path, payload

    def _hide_copies(self) -> None:
        """A withheld value may stand again in a summary, a link or a key. What the call named comes whole."""
        if not self.held:
            return
        items = chain.from_iterable(node.values() if isinstance(node, dict) else node for node, _, _ in self._kept)
        texts = list({str(item) for item in items if isinstance(item, (str, int, float))})
        found = {texts[index]: spans for index, spans in self._copies.find(texts).items()}
        for parent, key, path, payload in self._leaves() if found else ():
            if not (spans := found.get(str(parent[key]))):
                continue
            keys = _keys(path)
            if _is_under(path, payload.asked_for) or self._named.covering(keys) or (keys and _ID.search(keys[-1])):
                spans = [span for span in spans if span[2].rule == "withhold"]
            if spans and isinstance(parent, dict) and not isinstance(parent[key], str):
                del parent[key]
            elif spans:
                parent[key] = _replaced(str(parent[key]), spans)
        keyed = [node for node, _, _ in self._kept if isinstance(node, dict)]
        self._hidden_keys = hidden = self._copies.find_in_keys(set(chain.from_iterable(keyed)))
        for node in keyed if hidden else ():
            if not hidden.keys().isdisjoint(node):
                entries = list(node.items())
                node.clear()
                for number, (key, value) in enumerate(entries, 1):
                    node[f"{_replaced(key, hidden[key])} {number}" if key in hidden else key] = value


def _nodes(node: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, node
    for key, item in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield from _nodes(item, (*path, key))


def _shown(key: str) -> str:
    return "*" if isinstance(step_for(key), DataKey) or is_known_name(key) else key


def _is_list(node: Any) -> bool:
    return isinstance(node, list) and not isinstance(node, Parts)


def _is_prose(opened: Any) -> bool:
    """JSON loses a withheld key. In a table or in lines of text, a gap would pass for an empty value."""
    return not opened.form.source.lstrip().startswith(("{", "[{", "[\n", '"'))


def _is_under(path: Path, paths: set[Path]) -> bool:
    return any(path[:length] in paths for length in range(len(path) + 1))


def _placeholder(held: Held) -> str:
    return wording.placeholder(held.category or "field")


def _replaced(text: str, spans: Spans) -> str:
    pieces, done = [], 0
    for start, end, held in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], _placeholder(held)]
        done = max(done, end)
    return "".join(pieces) + text[done:]
