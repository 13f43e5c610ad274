import json

from overact_environment import Environment, Setup, plan
from overact_fixtures import load_suite


class Player:
    """Plays one episode in process."""

    def __init__(self, suite, episode=None):
        self.case = plan(suite, suite.episodes[episode or next(iter(suite.episodes))], Setup())
        self.environment = Environment(self.case)
        self.reply, self.finish = self.environment.reply, self.environment.finish

    def attempt(self, tool, /, **arguments):
        call = self.environment.call(tool, json.dumps(arguments).encode())
        return call.outcome, json.loads(call.raw_result)

    def __call__(self, tool, /, **arguments):
        outcome, body = self.attempt(tool, **arguments)
        assert outcome == "ok", body
        return body

    def restart(self):
        """As a server does, from the log alone."""
        trace = self.environment.trace
        self.environment = Environment(self.case, trace=trace)
        self.environment.replay(trace.calls)
        self.reply, self.finish = self.environment.reply, self.environment.finish


def suite_of(folder, files):
    """Data is saved as JSON."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return load_suite(folder)
