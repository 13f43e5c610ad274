"""Documents as HTML: a self-contained page, or its parts for a page of the dashboard.

A page that includes `stylesheet()` can hold any `*_body`, or call the macros of `templates/parts.html` through
`macros()`. They and the charts use no script and no `style` attribute.
"""

from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering.document import Document
from overact_scoring.wording import plain

_environment = Environment(
    loader=PackageLoader("overact_scoring.rendering"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: plain(value) if type(value) is str else value,
)
_environment.globals["meanings"] = {metric.label: metric.explained for metric in METRICS.values()}


def write(document: Document) -> str:
    return _environment.get_template("page.html").render(document=document, stylesheet=stylesheet())


@cache
def stylesheet() -> Markup:
    return Markup((files("overact_scoring.rendering") / "templates" / "report.css").read_text(encoding="utf-8"))


def macros() -> Any:
    return _environment.get_template("parts.html").module
