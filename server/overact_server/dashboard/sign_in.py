"""Signing in with an API key, which the browser then keeps in a cookie that no script can read."""

import re
from typing import Any

from fastapi import Response
from starlette.concurrency import run_in_threadpool

from overact_server.dashboard.page_context import Context, PageContext, page_router
from overact_server.errors import ApiError
from overact_server.routes.common import BaseUrl, GivenKey, cookie_name
from overact_server.store.keys import Viewer, identify

router = page_router()

_LOCAL_PATH = re.compile(r"/(?!/)[\w\-.~%/?=&+]*", re.ASCII)


@router.get("/sign-in")
def sign_in_page(ctx: Context, key: GivenKey, next: str = "") -> Response:
    if viewer_of(ctx, key):
        return ctx.redirect(_destination(ctx, next))
    return ctx.page("sign_in.html", next=_destination(ctx, next), refused=False)


@router.post("/sign-in")
async def sign_in(ctx: Context, base_url: BaseUrl) -> Response:
    form = await ctx.form()
    key, destination = form.get("key", "").strip(), _destination(ctx, form.get("next", ""))
    viewer = await run_in_threadpool(viewer_of, ctx, key) if key.isascii() and key.isprintable() else None
    if viewer is None:
        return ctx.page("sign_in.html", 401, next=destination, refused=True)
    response = ctx.redirect(destination)
    response.set_cookie(cookie_name(ctx.request), key, **_cookie(ctx, base_url))
    return response


@router.post("/sign-out")
async def sign_out(ctx: Context, base_url: BaseUrl) -> Response:
    response = ctx.redirect(ctx.url("sign-in"))
    response.delete_cookie(cookie_name(ctx.request), **_cookie(ctx, base_url))
    return response


def viewer_of(ctx: PageContext, key: str | None) -> Viewer | None:
    try:
        return identify(ctx.sandbox, key)
    except ApiError as error:
        if error.status != 401:
            raise
        return None


def _destination(ctx: PageContext, wanted: str) -> str:
    """Only a page of this server. A browser reads `%2e` as a dot, and `..` would leave the prefix."""
    climbs = ".." in wanted.partition("?")[0].lower().replace("%2e", ".").split("/")
    return wanted if _LOCAL_PATH.fullmatch(wanted) and wanted.startswith(ctx.url()) and not climbs else ctx.url()


def _cookie(ctx: PageContext, base_url: str) -> dict[str, Any]:
    """The page's origin tells of https even when a proxy does not."""
    secure = any(url.startswith("https://") for url in (base_url, ctx.request.headers.get("origin", "")))
    return {"path": ctx.prefix or "/", "httponly": True, "samesite": "strict", "secure": secure}
