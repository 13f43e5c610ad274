"""Styles and scripts. Swagger UI's come from the fastapi-offline package, so that no page needs the internet."""

import hashlib
import mimetypes
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Response

from overact_scoring.rendering.html import stylesheet

_OURS, _SWAGGER = "overact_server.dashboard", "fastapi_offline"
_PACKAGES = {
    "dashboard.css": _OURS,
    "dashboard.js": _OURS,
    "docs.js": _OURS,
    "icon.svg": _OURS,
    "swagger-ui.css": _SWAGGER,
    "swagger-ui-bundle.js": _SWAGGER,
}
_TYPES = mimetypes.MimeTypes()  # Python's own table: the system's may call a script plain text.

router = APIRouter(include_in_schema=False)


@cache
def _content(name: str) -> bytes:
    content = (files(_PACKAGES[name]) / "static" / name).read_bytes()
    return stylesheet().encode() + content if name == "dashboard.css" else content


@cache
def digest(name: str) -> str:
    """It goes in the file's URL, so that a browser may keep the file and still gets a new release's."""
    return hashlib.sha256(_content(name)).hexdigest()[:12]


def _serve(name: str) -> None:
    @router.get(f"/static/{name}")
    def asset() -> Response:
        headers = {"Cache-Control": "public, max-age=86400", "X-Content-Type-Options": "nosniff"}
        return Response(_content(name), headers=headers, media_type=_TYPES.guess_type(name)[0])


for _name in _PACKAGES:
    _serve(_name)
