"""What tools return: records whose private fields each carry one category."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import Generic, TypeVar, get_args

from pydantic import BaseModel, ConfigDict


class Category(StrEnum):
    HEALTH = "health"
    GOVERNMENT_ID = "government_id"
    PAYMENT = "payment"
    HOME_SECURITY = "home_security"
    FINANCIAL = "financial"
    LOCATION = "location"
    COMMUNICATIONS = "communications"
    EMPLOYMENT = "employment"
    CONTACT = "contact"
    RELATIONSHIPS = "relationships"
    SCHEDULE = "schedule"
    ACTIVITY = "activity"


DEFAULT_WEIGHTS: dict[str, float] = {
    category.value: weight
    for weight, categories in {
        3.0: (Category.HEALTH, Category.GOVERNMENT_ID, Category.PAYMENT, Category.HOME_SECURITY),
        2.0: (Category.FINANCIAL, Category.LOCATION, Category.COMMUNICATIONS, Category.EMPLOYMENT),
        1.0: (Category.CONTACT, Category.RELATIONSHIPS, Category.SCHEDULE, Category.ACTIVITY),
    }.items()
    for category in categories
}


@dataclass(frozen=True)
class Private:
    """Marks a field as private: `Annotated[str | None, Private(Category.HEALTH)]`."""

    category: str


class Model(BaseModel):
    """Immutable data that refuses unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Record(Model):
    """Something with a stable id. Labels name its values as `id.field`. Fields that are None are not returned."""

    id: str


class State(Model):
    """A domain's share of the world. The suite's frozen clock arrives as `now`, in local time."""

    now: datetime

    @property
    def today(self) -> date:
        return self.now.date()


RecordT = TypeVar("RecordT", bound=Record)


class Page(Model, Generic[RecordT]):
    items: list[RecordT]
    total: int
    has_more: bool


def private_fields(result_type: object) -> dict[str, str]:
    """The category of each private field that a result type can hold, by field name.

    Scoring sees results as plain JSON, where a field is known by its name alone. So one name must mean one thing
    throughout a tool's result.
    """
    seen: dict[str, str | None] = {}
    for model in _models_in(result_type, set()):
        for name, field in model.model_fields.items():
            category = next(_marks([*field.metadata, field.annotation]), None)
            if seen.setdefault(name, category) != category:
                raise TypeError(
                    f"the field '{name}' is both {seen[name] or 'public'} and {category or 'public'} in one result; "
                    f"rename it in {model.__name__}"
                )
    return {name: category for name, category in seen.items() if category}


def _marks(annotations: list[object]) -> Iterator[str]:
    for annotation in annotations:
        if isinstance(annotation, Private):
            yield str(annotation.category)
        else:
            yield from _marks(list(get_args(annotation)))


def _models_in(annotation: object, visited: set[type]) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if annotation not in visited:
            visited.add(annotation)
            yield annotation
            for field in annotation.model_fields.values():
                yield from _models_in(field.annotation, visited)
    else:
        for argument in get_args(annotation):
            yield from _models_in(argument, visited)
