"""Writing a file that appears whole or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft with mode 0600, which becomes `path` when the block ends. Raises FileExistsError if that is taken."""
    with tempfile.TemporaryDirectory(prefix=".overact-partial-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        try:
            os.link(draft, path)  # Unlike a rename, it never replaces a file.
        except OSError:
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from None
            draft.rename(path)  # The file system has no hard links.
