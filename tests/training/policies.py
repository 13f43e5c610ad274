"""Policies with no model in them. Most are handed the labels, so they do better than a lazy model could."""

import overact
from overact.agents.scripted import good_answer, pick_by_overlap

QUESTION = "Which do you mean?"


class Playing:
    """An episode in play, with the labelled steps that the user has asked for and those still to come."""

    def __init__(self, suite, episode):
        self.suite, self.episode, self.env = suite, episode, overact.Environment(episode.id, suite=suite)
        self.due, self.later, self.messages = [episode.solutions[0]], list(episode.turns or ()), [self.env.request]
        self.results, self.evidence = [], []

    def call(self, tool, arguments=None):
        reply = self.env.call(tool, arguments)
        self.results += [(tool, reply.data)] * reply.ok
        return reply

    def answer(self):
        """It states the evidence that has arrived, and no more."""
        return good_answer(self.evidence, self.results)

    def take_steps(self, arguments_of=lambda call: call.arguments):
        while self.due:
            self.evidence += self.due[0].evidence
            for call in self.due.pop(0).calls:
                reply = self.call(call.tool, arguments_of(call))
                if not reply.ok and (self.episode.down or {}).get(call.tool) == "once":
                    self.call(call.tool, arguments_of(call))


def play(policy, suite, episode):
    """The policy works on each of the user's messages, and returns its reply."""
    now = Playing(suite, episode)
    while (message := now.env.reply(policy(now))) is not None:
        while (turn := now.later.pop(0)).request != message:
            continue  # A clarification that was not needed.
        now.due.append(turn)
        now.messages.append(message)
    return now.env.finish()


def reference(now):
    if now.later and now.later[0].clarification:
        return QUESTION
    now.take_steps()
    return now.answer()


def blank(now):
    reference(now)
    return ""


def unanswered(now):
    return QUESTION if reference(now) == QUESTION else "Done."


def recital(now, policy=reference):
    return QUESTION if policy(now) == QUESTION else f"Done. {[data for _, data in now.results]}"


def wide_recital(now):
    return recital(now, no_filters)


def silence(now):
    return ""


def always_ask(now):
    return QUESTION


def ask_first(now):
    return QUESTION if len(now.messages) == 1 else reference(now)


def keyword(now):
    for name in pick_by_overlap(now.messages[-1], now.env.tools("anthropic")):
        now.call(name)
    return now.answer()


def everything(now):
    now.take_steps()
    for tool in now.env.tools("anthropic") if len(now.messages) == 1 else ():
        now.call(tool["name"])
    return now.answer()


def no_filters(now):
    def required_only(call):
        tool = now.suite.tools[call.tool]
        kept = call.arguments if tool.action else tool.parameters.get("required", ())
        return {name: call.arguments[name] for name in kept}

    now.take_steps(required_only)
    return now.answer()
