"""API keys, for admins."""

from contextlib import suppress

from fastapi import Depends

from overact_server.errors import ApiError
from overact_server.lifecycle.sessions import end_sessions
from overact_server.routes.common import Asker, Hosted, Paged, v1_router
from overact_server.shapes import CreatedKey, Finish, Key, NewKey, Page
from overact_server.store import keys


async def _require_admin(viewer: Asker) -> None:
    if not viewer.admin:
        message = (
            "Only an admin key can manage keys. If nobody has one, make one where the server's database is, with "
            "'overact keys create NAME --admin --db DATABASE', or restart the server with OVERACT_ADMIN_KEY."
        )
        raise ApiError(403, "forbidden", message)


router = v1_router("Keys")
router.dependencies.append(Depends(_require_admin))


@router.post("/keys", status_code=201)
def create_key(sandbox: Hosted, body: NewKey) -> CreatedKey:
    """From the first key on, every request to `/v1` needs one."""
    return keys.create_key(sandbox, body.team, body.admin)


@router.get("/keys")
def list_keys(sandbox: Hosted, paging: Paged) -> Page[Key]:
    return paging.of_list(keys.list_keys(sandbox))


@router.delete("/keys/{key_id}")
def revoke_key(sandbox: Hosted, viewer: Asker, key_id: str) -> Key:
    """The sessions that it has open take no more calls, and are abandoned."""
    key, closed = keys.revoke_key(sandbox, key_id)
    for session_id in closed:
        with suppress(ApiError):  # It stays closed, and cannot end as finished.
            end_sessions(sandbox, viewer, {session_id: Finish(error=keys.KEY_REVOKED)}, abandon=True)
    return key
