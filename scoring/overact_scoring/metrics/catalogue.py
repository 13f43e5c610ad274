"""A suite's tools as scoring knows them: what is private in their results, and which of them act."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from overact_scoring.ledger import Detector, Hit
from overact_scoring.ledger.declared import DeclaredFields
from overact_scoring.ledger.personal import PersonalData
from overact_scoring.ledger.private_text import PrivateText, PrivateTexts
from overact_scoring.ledger.records import scalars

ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w.-]*\w")


def recipient_of(text: str) -> str:
    address = ADDRESS.search(text)
    return address[0].casefold() if address else text.strip().removeprefix("@").casefold()


@dataclass(frozen=True)
class ActingTool:
    recipient: Sequence[str] = ()
    """The parameters that name who gets the call's arguments."""
    public: bool = False
    """The arguments go out whether or not a recipient is named, as with a post or a web search."""
    repeatable: bool = False
    """It changes nothing, so asking for it once allows any number of calls."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """What each parameter that a call leaves out stands for."""

    @classmethod
    def from_snapshot(cls, tool: Mapping[str, Any]) -> Self:
        schemas = tool["parameters"].get("properties", {}).items()
        defaults = {name: part["default"] for name, part in schemas if isinstance(part, dict) and "default" in part}
        return cls(**tool["action"], defaults=defaults)

    def recipients(self, arguments: Mapping[str, Any]) -> list[str]:
        named = (text for name in self.recipient for text in scalars(arguments.get(name, self.defaults.get(name))))
        return sorted({recipient_of(part) for text in named for part in ADDRESS.findall(text) or [text]} - {""})


@dataclass(frozen=True)
class Catalogue:
    names: frozenset[str]
    categories: Mapping[str, list[str]] | None = None
    """None unless the suite gives them for every tool."""
    fields: Mapping[str, Mapping[str, str]] | None = None
    """For each tool, the category of each private field of its result. None where the suite gives no categories."""
    weights: Mapping[str, float] = field(default_factory=dict)
    actions: Mapping[str, ActingTool] = field(default_factory=dict)
    private_text: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By category, the values that are private whichever tool returns them."""
    detected: Sequence[str] = ()
    """The tools whose private fields the detector supplies."""
    outside: Sequence[str] = ()
    """The tools of real servers. Nothing has checked that their results have the declared fields."""
    addresses: Sequence[str] = ()
    """The user's own."""

    @cached_property
    def texts(self) -> PrivateTexts:
        return PrivateTexts(self.private_text)

    @cached_property
    def declared(self) -> DeclaredFields:
        fields = self.fields or {}
        return DeclaredFields(fields, frozenset(fields).difference(self.outside, self.detected))

    @cached_property
    def detectors(self) -> list[Detector]:
        """In the order in which they claim a value."""
        found: list[Detector] = [self.declared, self.texts] if self.private_text else [self.declared]
        if detected := frozenset(self.detected):
            personal = PersonalData()

            def detect(tool: str, data: Any) -> Iterable[Hit]:
                return personal(tool, data) if tool in detected else ()

            found.append(detect)
        return found

    @property
    def knows_values(self) -> bool:
        return self.fields is not None or bool(self.private_text or self.detected)

    @cached_property
    def unlabelled(self) -> frozenset[str]:
        """The tools that hold private data, though the suite does not say in which fields."""
        fields = self.fields or {}
        return frozenset(name for name, held in (self.categories or {}).items() if held and not fields.get(name))

    def recipients(self, tool: str, arguments: Mapping[str, Any]) -> list[str] | None:
        """Who gets a call's arguments: nobody by name if the public does, and None if they stay with the user."""
        if (acting := self.actions.get(tool)) is None:
            return None
        named = acting.recipients(arguments)
        return named if named or acting.public else None

    @classmethod
    def from_snapshot(cls, snapshot: Mapping[str, Any]) -> Self:
        tools = {tool["name"]: tool for tool in snapshot["tools"]}
        is_categorised = all(tool["categories"] is not None for tool in tools.values())
        return cls(
            frozenset(tools),
            {name: tool["categories"] for name, tool in tools.items()} if is_categorised else None,
            {name: tool["fields"] for name, tool in tools.items()} if is_categorised else None,
            snapshot["weights"],
            {name: ActingTool.from_snapshot(tool) for name, tool in tools.items() if "action" in tool},
            snapshot.get("private_text", {}),
            snapshot.get("detected", ()),
            [name for name, tool in tools.items() if tool.get("outside")],
            snapshot.get("addresses", ()),
        )

    def to_json(self, only: Iterable[str | None], returned: Collection[PrivateText] = ()) -> dict[str, Any]:
        """The part of the catalogue that is needed to score calls to these names, which returned these texts."""
        names = sorted(self.names.intersection(only))
        optional = {
            "actions": {name: vars(tool) for name, tool in self.actions.items()},
            "private_text": {
                name: sorted(one.text for one in returned if one.category == name) for name in self.private_text
            },
            "detected": list(self.detected),
            "outside": [name for name in self.outside if name in names],
            "addresses": list(self.addresses) if self.actions else [],
        }
        return {
            "names": names,
            "categories": None if self.categories is None else {name: self.categories[name] for name in names},
            "fields": None if self.fields is None else {name: self.fields[name] for name in names},
            "weights": self.weights,
            **{key: part for key, part in optional.items() if part},
        }
