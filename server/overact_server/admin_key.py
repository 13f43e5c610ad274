"""The admin key that a container makes for itself at its first start."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from overact_server.credentials import new_key
from overact_server.errors import StartupError
from overact_server.settings import Settings

_SHORTEST = 16


def with_admin_key(settings: Settings, log: Callable[[str], None]) -> Settings:
    """The settings with the key from `admin_key_file`, unless they have one. The key itself is never logged."""
    path = settings.admin_key_file
    if settings.admin_key or path is None:
        return settings
    try:
        if not path.exists():
            _create(path)
        key = path.read_text(errors="replace").strip()
    except OSError as error:
        raise StartupError(f"Cannot use the admin key file {path}: {error.strerror}.") from None
    if len(key) < _SHORTEST:
        raise StartupError(
            f"The admin key in {path} is shorter than {_SHORTEST} characters. Delete the file to get a new one."
        )
    log(f"The admin key is in {path}. Read it with: cat {path}")
    return settings.model_copy(update={"admin_key": key})


def _create(path: Path) -> None:
    """The file appears whole, with mode 0600, and replicas that start together end up with the same key."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(f"{new_key()}\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
