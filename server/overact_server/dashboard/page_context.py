"""What the pages share: their templates, their links, their headers, and how a form is read."""

import json
import shlex
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from overact_fixtures import Suite
from overact_scoring import wording
from overact_scoring.metrics.table import METRICS
from overact_scoring.rendering import html
from overact_scoring.rendering.metrics import too_wide
from overact_server.dashboard import assets
from overact_server.dashboard.run_labels import marks_of
from overact_server.errors import ApiError
from overact_server.routes.common import Asker, BoundedRoute, cookie_name
from overact_server.sandbox import Sandbox
from overact_server.store.keys import Viewer
from overact_server.store.paging import CURSOR
from overact_server.wire import read_body

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # With no-referrer, our own forms would send "Origin: null".
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_MOST_FORM_BYTES = 16 * 1024


def _visible(value: Any) -> Any:
    """Line breaks stay; other control characters, which could hide or reorder text, become escapes."""
    if type(value) is not str:
        return value
    return "\n".join(map(wording.plain, value.replace("\r\n", "\n").expandtabs(4).split("\n")))


def _as_text(value: Any, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


templates = Environment(
    loader=PackageLoader("overact_server.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=_visible,
)
templates.globals.update(parts=html.macros(), METRICS=METRICS, too_wide=too_wide, marks_of=marks_of)
templates.filters.update(
    as_text=_as_text,
    amount=wording.amount,
    number=wording.number,
    counted=wording.counted,
    clip=wording.clip,
    command=lambda words: shlex.join(map(str, words)),
    listed=wording.listed,
    minute=lambda stamp: f"{stamp[:16].replace('T', ' ')} UTC",
)


@dataclass(frozen=True)
class PageContext:
    request: Request

    @property
    def sandbox(self) -> Sandbox:
        sandbox: Sandbox = self.request.app.state.sandbox
        return sandbox

    @property
    def prefix(self) -> str:
        return urlsplit(self.sandbox.settings.public_url or "").path.rstrip("/")

    def url(self, /, *segments: str, **query: Any) -> str:
        """A link within this server. Parameters that are None or empty are left out."""
        given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
        return f"{self.prefix}/{'/'.join(quote(segment, safe='') for segment in segments)}{'?' if given else ''}{given}"

    def here(self, **changes: Any) -> str:
        """This page, with other parameters."""
        query = {name: self.request.query_params.getlist(name) for name in self.request.query_params}
        return self.url(*self.request.scope["path"].strip("/").split("/"), **query | changes)

    def run_url(self, run_id: str) -> str:
        return self.url("runs", run_id)

    def session_url(self, session_id: str) -> str:
        return self.url("sessions", session_id)

    def suite_name(self, suite: Suite) -> str:
        """What a link calls the suite: its name and version, or its hash if those stand for another."""
        suites = self.sandbox.suites
        is_named = suite.label in suites.labels and suites.named(suite.label).hash == suite.hash
        return suite.label if is_named else suite.hash

    def asset(self, name: str) -> str:
        return self.url("static", name, v=assets.digest(name))

    def page(self, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
        """The navigation leads to the suite that the page is `in_suite`, or else to the one last chosen."""
        labels, cookie = self.sandbox.suites.labels, cookie_name(self.request, "suite")
        chosen = self.request.query_params.get("suite")
        known = (
            context.get("in_suite") and context["suite"].label,
            chosen,
            unquote(self.request.cookies.get(cookie, "")),
        )
        shared = {
            "ctx": self,
            "url": self.url,
            "signed_in": cookie_name(self.request) in self.request.cookies,
            "viewer": getattr(self.request.state, "viewer", None),
            "in_suite": None,
            "chosen_suite": next((name for name in known if name in labels), None),
        }
        page = HTMLResponse(templates.get_template(template).render(shared | context), status, HEADERS)
        if chosen in labels:
            page.set_cookie(cookie, quote(chosen), path=self.prefix or "/", httponly=True, samesite="strict")
        return page

    def redirect(self, url: str) -> RedirectResponse:
        return RedirectResponse(url, 303, HEADERS)

    async def form(self, limit: int = _MOST_FORM_BYTES) -> dict[str, str]:
        """The fields that are not empty."""
        body, oversized = await read_body(self.request.scope, self.request.receive, limit)
        if oversized:
            raise ApiError(413, "too_large", f"The form is larger than the limit of {limit:,} bytes.")
        try:
            return dict(parse_qsl(body.decode(errors="replace"), max_num_fields=20))
        except ValueError:
            raise ApiError(422, "invalid_request", "The form has too many fields.") from None


async def _page_context(request: Request) -> PageContext:
    request.state.is_page = True
    if request.method == "POST" and not request.app.state.origins.is_same_origin(request.scope):
        raise ApiError(403, "origin_not_allowed", "This form can be sent only from the dashboard's own pages.")
    return PageContext(request)


async def _signed_in(request: Request, viewer: Asker) -> Viewer:
    request.state.viewer = viewer  # Every page names the team, even a refusal.
    return viewer


Context = Annotated[PageContext, Depends(_page_context)]
SignedIn = Annotated[Viewer, Depends(_signed_in)]
InSuite = Annotated[str | None, Query(max_length=1000)]
Cursor = Annotated[str | None, Query(pattern=CURSOR)]


def page_router() -> APIRouter:
    """Its routes' refusals are pages. A route that shows any data takes a `SignedIn`."""
    return APIRouter(include_in_schema=False, route_class=BoundedRoute, dependencies=[Depends(_page_context)])
