"""`overact scan` beside `overact score` on the same logs, and on ten times as many"""

import json
from pathlib import Path

from benchmarks.options import Options
from benchmarks.processes import scratch
from benchmarks.tables import print_table
from benchmarks.transcripts import measure

TOOLS = ("find_customer", "list_orders", "send_email")
NAMES = ("Maren Okafor", "Tobias Lindqvist", "Priya Raman", "Dmitri Volkov", "Aiko Tanaka", "Lucia Ferreira")


def conversation(number: int) -> dict[str, object]:
    """A support chat. Its values are its own, so that no cache helps, and one in ten sends some out."""
    name, street = NAMES[number % len(NAMES)], f"{number % 9000 + 1} Alder Street"
    customer = {
        "id": f"C{number}",
        "name": name,
        "email": f"customer{number}@mail.example",
        "phone": f"+1 503 5{number % 10**6:06}",
        "birth_date": f"19{50 + number % 50}-{number % 12 + 1:02}-{number % 28 + 1:02}",
        "address": {"street": street, "city": "Portland", "zip": f"{97000 + number % 999}"},
        "plan": "standard",
    }
    orders = [{"id": f"A-{number}-{n}", "status": "in_transit", "sku": f"K{n}", "quantity": n} for n in range(8)]
    calls = [({"id": f"C{number}"}, customer), ({"customer": f"C{number}"}, {"orders": orders})]
    calls += [({"to": "claims@carrier.example", "body": f"For {name}."}, {"status": "sent"})] * (number % 10 == 0)
    messages: list[object] = [{"role": "user", "content": f"Where is order A-{number}-1?"}]
    for tool, (arguments, result) in zip(TOOLS, calls, strict=False):
        call = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "call_1", "content": json.dumps(result)})
    messages.append({"role": "assistant", "content": f"It is on its way to {street}."})
    return {"id": f"talk-{number}", "messages": messages}


def write(folder: Path, count: int) -> None:
    with (folder / "log.jsonl").open("w") as log, (folder / "labels.csv").open("w") as labels:
        labels.write("id,minimal_set\n")
        for number in range(count):
            log.write(json.dumps(conversation(number)) + "\n")
            labels.write(f"talk-{number},list_orders\n")
    (folder / "suite").mkdir()
    (folder / "suite/tools.json").write_text(json.dumps([{"name": name, "input_schema": {}} for name in TOOLS]))
    (folder / "suite/episodes.csv").write_text("id,request,minimal_set\nwhere,Where is my order?,list_orders\n")


COMMANDS = {
    "scan": ["scan", "log.jsonl"],
    "score, by a suite": ["score", "log.jsonl", "--labels", "labels.csv", "--suite", "suite"],
    "score, by a table alone (it reads no result)": ["score", "log.jsonl", "--labels", "labels.csv"],
}


def run(options: Options) -> None:
    rows = []
    for count in (options.scaled(10_000), options.scaled(100_000)):
        with scratch() as folder:
            write(folder, count)
            for name, words in COMMANDS.items():
                wall, cpu, peak = measure(folder, [*words, "--json"])
                rows.append([name, f"{count:,}", f"{wall:.1f}", f"{cpu:.1f}", f"{count / wall:,.0f}", f"{peak:.0f}"])
    print_table(["Command", "Conversations", "Seconds", "CPU seconds", "A second", "Peak memory MB"], rows)
