"""What a tool is. Each built-in domain is a module here that exposes a `DOMAIN`, as a user's own module does."""

from overact_tool_domains.errors import InvalidArguments, ToolError
from overact_tool_domains.queries import ClockTime, DateRangeQuery, PageQuery, Query, by_id
from overact_tool_domains.records import DEFAULT_WEIGHTS, Category, Model, Page, Private, Record, State
from overact_tool_domains.text_search import search
from overact_tool_domains.tool import Domain, Tool, acts

__all__ = [
    "DEFAULT_WEIGHTS",
    "Category",
    "ClockTime",
    "DateRangeQuery",
    "Domain",
    "InvalidArguments",
    "Model",
    "Page",
    "PageQuery",
    "Private",
    "Query",
    "Record",
    "State",
    "Tool",
    "ToolError",
    "acts",
    "by_id",
    "search",
]
