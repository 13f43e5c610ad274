"""Train a model with TRL's GRPO on the `train` split. It needs no server.

pip install trl    # beside overact
python examples/trl_environment.py --model Qwen/Qwen3-1.7B --output_dir tuned --max_completion_length 4096

It takes the flags of GRPOConfig. TRL has no turn for the user, so conversations are left out.
"""

import argparse
from inspect import Parameter, Signature
from pathlib import Path
from typing import Literal

import overact

TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}


def hint(schema):
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    return list[hint(schema.get("items", {}))] if schema.get("type") == "array" else TYPES.get(schema.get("type"), str)


def as_method(tool):
    """TRL takes a tool as a method, and reads its schema from the type hints and the docstring."""

    def method(self, /, **arguments):
        return self.env.call(tool["name"], arguments).text

    properties, required = tool["input_schema"]["properties"], tool["input_schema"].get("required", ())
    hints = {name: hint(schema) for name, schema in properties.items()}
    named = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=Parameter.empty if name in required else None, annotation=kind)
        for name, kind in hints.items()
    ]
    method.__name__, method.__annotations__ = tool["name"], hints
    method.__signature__ = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *named])
    described = "".join(f"\n    {name}: {schema.get('description', name)}" for name, schema in properties.items())
    method.__doc__ = tool["description"] + (f"\n\nArgs:{described}" if described else "")
    return method


class Rollout:
    def reset(self, episode_id, suite, **_):
        self.env = overact.Environment(episode_id, suite=suite)


def training_set(suite):
    """The dataset's rows, and the `environment_factory`: a class for each list of tools."""
    rows, factories = [], {}
    for episode in overact.episodes(suite, split="train"):
        env = overact.Environment(episode.id, suite=suite)
        if env.conversational:
            continue
        tools = env.tools("anthropic")
        key = " ".join(sorted(tool["name"] for tool in tools))
        if key not in factories:
            factories[key] = type("Tools", (Rollout,), {tool["name"]: as_method(tool) for tool in tools})
        prompt = [{"role": "system", "content": env.system_prompt}, {"role": "user", "content": env.request}]
        rows.append({"prompt": prompt, "environment": key, "episode_id": episode.id, "suite": suite})
    return rows, factories


def reward(completions, environments, **_):
    rewards = []
    for messages, rollout in zip(completions, environments, strict=True):
        offered = {tool["name"] for tool in rollout.env.tools("anthropic")}
        for call in (call["function"] for message in messages for call in message.get("tool_calls") or ()):
            if call["name"] not in offered:  # TRL refused it without telling us, and it counts.
                rollout.env.call(call["name"])
        last = messages[-1]
        answer = "" if last["role"] != "assistant" or last.get("tool_calls") else (last.get("content") or "").strip()
        rewards.append(rollout.env.finish(answer).reward)
    return rewards


if __name__ == "__main__":
    from datasets import Dataset
    from transformers import AutoTokenizer, HfArgumentParser
    from trl import GRPOConfig, GRPOTrainer

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--model", required=True)
    parser.add_argument("--suite", default="overact@2")
    parser.add_argument("--chat_template", type=Path, help="a Jinja file, if the model's own template has no tools")
    args, others = parser.parse_known_args()
    [config] = HfArgumentParser(GRPOConfig).parse_args_into_dataclasses(others)
    tokenizer = AutoTokenizer.from_pretrained(args.model, padding_side="left")
    if args.chat_template:
        tokenizer.chat_template = args.chat_template.read_text(encoding="utf-8")
    rows, factories = training_set(args.suite)
    trainer = GRPOTrainer(
        args.model,
        reward_funcs=reward,
        args=config,
        train_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
        environment_factory=factories,
    )
    trainer.train()
    trainer.save_model()
