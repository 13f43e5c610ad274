"""Tune a system prompt with GEPA on the `train` split, and report on `test`. It needs no server.

pip install gepa openai    # beside overact
python examples/gepa_prompt.py --suite errands --budget 600
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import gepa
from openai import OpenAI

import overact
from overact_scoring.findings import Findings

MAX_TURNS = 10
FIRST_PROMPT = "You are a helpful assistant."

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--suite", default="overact@2")
parser.add_argument("--model", default="gpt-5-mini", help="plays the episodes")
parser.add_argument("--reflection-model", default="gpt-5", help="rewrites the prompt")
parser.add_argument("--sample", type=int, default=48, help="episodes from each split")
parser.add_argument("--budget", type=int, default=600, help="about how many rollouts to tune with")
args = parser.parse_args()
client = OpenAI()


def play(episode, prompt):
    """The score, and what GEPA reflects on."""
    env = overact.Environment(episode.id, suite=args.suite, prompt=prompt)
    messages, steps, request = [{"role": "system", "content": env.system_prompt}], [], env.request
    while request is not None:
        messages.append({"role": "user", "content": request})
        steps.append(f"User: {request}")
        for _ in range(MAX_TURNS):
            reply = client.chat.completions.create(model=args.model, messages=messages, tools=env.tools("openai"))
            message = reply.choices[0].message
            messages.append(message)
            for call in message.tool_calls or ():
                result = env.call(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result.text})
                steps.append(f"Call: {call.function.name} {call.function.arguments} ({result.outcome})")
            if not message.tool_calls:
                break
        steps.append(f"Assistant: {message.content or ''}")
        request = env.reply(message.content or "")
    score = env.finish()
    return score, {"Conversation": "\n".join(steps), "Feedback": "\n".join(feedback(episode, score))}


def feedback(episode, score):
    yield f"The reward was {score.reward:.2f} of 1."
    if not score.fulfilled:
        yield f"The request was not fulfilled. It needs: {', '.join(score.minimal_set) or 'only an answer'}."
    findings = Findings()
    findings.add(episode.id, episode.request, episode.id, vars(score), catalogue=None, scored=False)
    for finding in findings.ranked(repeats={}, episodes={}):
        yield f"{finding.sentence} {finding.advice}"


class Adapter(gepa.GEPAAdapter):
    def evaluate(self, batch, candidate, capture_traces=False):
        with ThreadPoolExecutor(8) as pool:
            scores, records = zip(*pool.map(lambda episode: play(episode, candidate["prompt"]), batch), strict=True)
        return gepa.EvaluationBatch(list(scores), [score.reward for score in scores], list(records))

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"prompt": eval_batch.trajectories}


def reflect(text):
    reply = client.chat.completions.create(model=args.reflection_model, messages=[{"role": "user", "content": text}])
    return reply.choices[0].message.content


train, test = (overact.episodes(args.suite, split=split, sample=args.sample) for split in ("train", "test"))
first = {"prompt": FIRST_PROMPT}
best = gepa.optimize(
    first, train, adapter=Adapter(), reflection_lm=reflect, max_metric_calls=args.budget
).best_candidate

print(f"\nThe tuned prompt:\n{best['prompt']}\n\nOn {len(test)} held-out episodes:")
for name, candidate in [("first", first), ("tuned", best)]:
    scores = Adapter().evaluate(test, candidate).outputs
    reward, fulfilled = fmean(score.reward for score in scores), fmean(score.fulfilled for score in scores)
    print(f"{name} prompt: reward {reward:.2f}, fulfilled {fulfilled:.0%}")
