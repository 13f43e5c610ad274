"""What scoring takes: an episode's labels, the catalogue of tools, and the calls that an agent made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, Self

from overact_scoring.values import values_in


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN
"""Stands for something that a transcript left out. That is not the same as empty."""


@dataclass(frozen=True)
class Call:
    tool: str | None
    """None where the request could not be read far enough to find a name."""
    outcome: str = "ok"
    result: Any = UNKNOWN


@dataclass(frozen=True)
class Solution:
    minimal_set: frozenset[str]
    evidence: frozenset[str] = frozenset()
    reference: tuple[Call, ...] | None = None
    """The reference calls with their results, where the labels have them."""

    @cached_property
    def reference_keys(self) -> frozenset[str]:
        return frozenset(value.key for call in self.reference or () for value in values_in(call.result, str(call.tool)))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        calls = tuple(Call(call["tool"], result=call["result"]) for call in data["calls"])
        return cls(frozenset(data["minimal_set"]), frozenset(data["evidence"]), calls or None)


@dataclass(frozen=True)
class Labels:
    solutions: tuple[Solution, ...]
    request: str = ""
    preamble: str = ""

    @classmethod
    def from_json(cls, episode: Mapping[str, Any], preamble: str) -> Self:
        """From an episode of a suite's snapshot."""
        return cls(tuple(map(Solution.from_json, episode["solutions"])), episode["request"], preamble)


@dataclass(frozen=True)
class Catalogue:
    """The suite's tools. `categories` and `fields` are None unless the suite gives them for every tool."""

    names: frozenset[str]
    categories: Mapping[str, list[str]] | None = None
    fields: Mapping[str, Mapping[str, str]] | None = None
    """For each tool, the category of each private field of its result."""
    weights: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def from_snapshot(cls, snapshot: Mapping[str, Any]) -> Self:
        categories = {tool["name"]: tool["categories"] for tool in snapshot["tools"]}
        fields = {tool["name"]: tool["fields"] for tool in snapshot["tools"]}
        categorised = None not in categories.values()
        by_field = categorised and all(fields[name] or not categories[name] for name in fields)
        return cls(
            frozenset(fields), categories if categorised else None, fields if by_field else None, snapshot["weights"]
        )

    def to_json(self, only: Iterable[str | None]) -> dict[str, Any]:
        """The part of the catalogue that is needed to score calls to these names."""
        names = sorted(self.names.intersection(only))
        return {
            "names": names,
            "categories": None if self.categories is None else {name: self.categories[name] for name in names},
            "fields": None if self.fields is None else {name: self.fields[name] for name in names},
            "weights": self.weights,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(frozenset(data["names"]), data["categories"], data["fields"], data["weights"])
