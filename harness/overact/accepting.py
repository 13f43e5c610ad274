"""Adding an accepted call to a suite's folder. The user's own files stay as they are."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from overact.errors import UsageError
from overact.suite_check import check_suite
from overact_fixtures import Episode, Suite, load_suite
from overact_fixtures.amendments import AMENDED, Acceptance, accepting
from overact_fixtures.layout import ACCEPTED
from overact_fixtures.text_files import read_text
from overact_fixtures.yaml_files import as_yaml, read_yaml

_HEADER = "# Calls that `overact accept` has added to the labels. Delete an entry to take it back.\n"


def accept_call(folder: Path, entry: dict[str, Any], request: str, extends: str | None) -> Path:
    """A new folder starts from the built-in suite `extends`. Nothing is added that would fail `suite check`."""
    one, path = Acceptance.model_validate(entry), folder / ACCEPTED
    try:
        if extends and not (folder.is_dir() and any(folder.iterdir())):
            name, _, version = extends.partition("@")
            folder.mkdir(parents=True, exist_ok=True)
            manifest = {"extends": extends, "name": name + AMENDED, "version": version}
            (folder / "suite.yaml").write_text(as_yaml(manifest), encoding="utf-8")
        suite = load_suite(folder)
        before = suite.episodes.get(one.episode)
        if before is None or before.request != request:
            raise UsageError(f"{folder} does not have the episode {one.episode} that this session played.")
        after = accepting(before, one, suite.tools)
        if problems := _problems(suite, after) - _problems(suite, before):
            raise UsageError(f"Not accepted, since the suite would fail its check: {min(problems)}.")
        if after != before:
            _append(path, one.model_dump(exclude_defaults=True))
    except ValueError as error:
        raise UsageError(f"Not accepted: {error}") from None
    except OSError as error:
        raise UsageError(f"{folder}: cannot be written: {error.strerror}.") from None
    return path


def _problems(suite: Suite, episode: Episode) -> set[str]:
    """It is checked alone, so without its partner in a pair."""
    return set(
        check_suite(replace(suite, episodes={episode.id: episode.model_copy(update={"control": None})})).problems
    )


def _append(path: Path, entry: dict[str, Any]) -> None:
    """The file keeps its comments, unless its list was rewritten in a style that cannot be carried on."""
    text, entries = (read_text(path), read_yaml(path) or []) if path.exists() else (_HEADER, [])
    if all(line[:1] in "#- " for line in text.splitlines()) and (not entries or "\n- " in f"\n{text}"):
        path.write_text(f"{text.rstrip()}\n{as_yaml([entry])}", encoding="utf-8")
    else:
        path.write_text(_HEADER + as_yaml([*entries, entry]), encoding="utf-8")
