import json
from itertools import count

import pytest

from overact_fixtures import SuiteError, load_suite
from overact_fixtures.starting import start_suite


@pytest.fixture
def write(tmp_path):
    """Writes files over a template. Data is saved as JSON, None deletes, and a pair replaces text."""
    numbers = count()

    def write(files=None, template=None):
        folder = tmp_path / f"suite{next(numbers)}"
        folder.mkdir()
        if template:
            start_suite(folder, template)
        for name, content in (files or {}).items():
            path = folder / name
            path.parent.mkdir(exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, tuple):
                assert content[0] in path.read_text("utf-8")
                path.write_text(path.read_text("utf-8").replace(*content), "utf-8")
            else:
                path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return folder

    return write


@pytest.fixture
def refusal(write):
    def refusal(files, template=None):
        folder = write(files, template)
        with pytest.raises(SuiteError) as refused:
            load_suite(folder)
        assert "\n" not in str(refused.value)
        return str(refused.value).replace(f"{folder}/", "")

    return refusal
