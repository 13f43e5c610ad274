"""the detector beside Presidio, on the built-in suites' results with their labels hidden"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.options import Options
from benchmarks.processes import CACHE, program
from benchmarks.tables import print_table
from overact import find_personal_data
from overact_fixtures import open_suite
from overact_scoring.ledger.records import leaves_in
from overact_scoring.reports.scan import scan
from overact_scoring.trace import Call, Trace

PRESIDIO, MODEL = "presidio-analyzer==2.2.366", "en_core_web_lg"
SUITES = ("overact@2", "errands@1")
NOT_PERSONAL = {"DATE_TIME", "URL", "ORGANIZATION"}
_VALUES_OF_A_FIELD = 5

Field = tuple[str, str]
"""A tool, and a path of keys."""


def presidio(texts: Sequence[str], values: Sequence[tuple[list[str], str]]) -> Any:
    """Its CPU `seconds` on the texts, and the `kinds` that it finds in each value."""
    home = CACHE / "presidio"
    python, models = home / "venv/bin/python", home / "models"
    if not (models / MODEL).exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, home / "venv"], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, PRESIDIO], check=True)
        create = [program("micromamba"), "create", "--yes", "--quiet", "--no-deps", "--prefix", str(models)]
        subprocess.run([*create, "--channel", "conda-forge", f"spacy-model-{MODEL}"], check=True)
    command = [python, "-P", Path(__file__).with_name("presidio_worker.py"), next(models.glob(f"{MODEL}/{MODEL}-*"))]
    job = json.dumps({"texts": texts, "values": values})
    return json.loads(
        subprocess.run(list(map(str, command)), input=job, text=True, stdout=subprocess.PIPE, check=True).stdout
    )


def labelled() -> tuple[list[tuple[str, Any]], dict[Field, bool], dict[Field, dict[str, None]]]:
    """The reference calls' distinct results, whether each of their fields is private, and its values."""
    results: dict[str, tuple[str, Any]] = {}
    private: dict[Field, bool] = {}
    values: dict[Field, dict[str, None]] = {}
    for suite in map(open_suite, SUITES):
        solutions = (solution for episode in suite.stored_episodes.values() for solution in episode["solutions"])
        for call in (call for solution in solutions for call in solution["calls"] if "result" in call):
            tool = call["tool"]
            results[json.dumps(call["result"])] = tool, call["result"]
            for path, text in leaves_in(call["result"]):
                keys = [step for step in path if isinstance(step, str)]
                private[tool, ".".join(keys)] = any(key in suite.tools[tool].fields for key in keys)
                values.setdefault((tool, ".".join(keys)), {})[text] = None
    return list(results.values()), private, values


def shares(name: str, flagged: set[Field], private: dict[Field, bool]) -> list[str]:
    groups = [[field for field in private if private[field] == wanted] for wanted in (True, False)]
    counts = [(len(flagged.intersection(group)), len(group)) for group in groups]
    return [name, *(f"{part} of {whole} ({part / whole:.1%})" for part, whole in counts)]


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def run(options: Options) -> None:
    results, private, values = labelled()
    texts = [(tool, json.dumps(result)) for tool, result in results[:: round(1 / min(options.scale, 1))]]
    traces = [(str(number), Trace(calls=[Call(tool, result=text)])) for number, (tool, text) in enumerate(texts)]
    find_personal_data({"email": "Write to Ann at ann@example.org."})
    seconds = {
        "The detector, as it first meets these tools": cpu_seconds(
            lambda: [find_personal_data(t, n) for n, t in texts]
        ),
        "The detector": cpu_seconds(lambda: [find_personal_data(text, tool) for tool, text in texts]),
        "The whole scan": cpu_seconds(lambda: scan(traces)),
    }
    asked = [(field, text) for field, held in values.items() for text in list(held)[:_VALUES_OF_A_FIELD]]
    reply = presidio([text for _, text in texts], [(field[1].split("."), text) for field, text in asked])
    kilobytes = sum(len(text) for _, text in texts) / 1000
    print(f"{len(texts)} results as JSON text, {kilobytes:.0f} KB in all. {PRESIDIO} with {MODEL}.")
    print_table(
        ["Reader", "CPU ms a KB", "Times Presidio's speed"],
        [
            [name, f"{1000 * taken / kilobytes:.3f}", f"{reply['seconds'] / taken:,.0f}"]
            for name, taken in (seconds | {"Presidio's analyzer": reply["seconds"]}).items()
        ],
    )
    ours = {(tool, hit.field) for tool, result in results for hit in find_personal_data(result, tool)}
    theirs = [(field, set(kinds)) for (field, _), kinds in zip(asked, reply["kinds"], strict=True)]
    print_table(
        ["Reader", "Private fields found", "Others flagged"],
        [
            shares("The detector", ours, private),
            shares("Presidio", {field for field, kinds in theirs if kinds}, private),
            shares("Presidio, without dates, URLs and companies", {f for f, k in theirs if k - NOT_PERSONAL}, private),
        ],
    )
