"""The admin key that a container makes for itself at its first start."""

import shlex
import socket
from contextlib import suppress

from overact_server.credentials import KEY_RULE, is_usable_key, new_key
from overact_server.errors import StartupError
from overact_server.settings import Settings
from overact_server.whole_file import whole_file


def with_admin_key(settings: Settings) -> tuple[Settings, str | None]:
    """The settings with the key from `admin_key_file`, unless they have one, and a line on how to read that file."""
    path = settings.admin_key_file
    if settings.admin_key or path is None:
        return settings, None
    try:
        if not path.exists():
            # Replicas that start together all end up with the first one's key.
            with suppress(FileExistsError), whole_file(path) as draft:
                draft.write_text(f"{new_key()}\n")
        key = path.read_text(errors="replace").strip()
    except OSError as error:
        raise StartupError(f"Cannot use the admin key file {path}: {error.strerror}.") from None
    if not is_usable_key(key):
        raise StartupError(f"The admin key in {path} is not valid: {KEY_RULE}. Delete the file to get a new one.")
    command = f"{settings.exec_prefix.replace('{hostname}', socket.gethostname())} cat {shlex.quote(str(path))}"
    return settings.model_copy(update={"admin_key": key}), f"Read the admin key with: {command.strip()}"
