"""Telling a call written as text from a plan or an answer."""

import pytest
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart

from overact.models.replies import text_calls

CATALOGUE = {"get_a", "get_b"}


@pytest.mark.parametrize(
    ("text", "calls", "earlier", "expected"),
    [
        ('```json\n[{"name": "get_a"}, {"name": "functions.get_b"}]\n```', [], [], 2),
        ('{"name": "invented", "parameters": {}}', [], [], 1),
        ("<tool_call>[{", [], ["get_a"], 1),
        ("<function=get_b>{}</function>", ["get_a"], [], 1),
        ("[TOOL_CALLS]get_a[ARGS]{}", [], [], 1),
        ("Action: get_a\nAction Input: {}", [], [], 1),
        ("I will call get_a() now.", [], [], 1),
        ("[get_b(limit=3)]", [], ["get_a"], 1),
        ("Plan: get_a(). I drop get_b(), which was not asked for.", ["get_a"], [], 0),
        ('Plan: {"name": "get_a", "arguments": {}}', ["get_a"], [], 0),
        ("It is $5. I did not need get_b().", [], ["get_a"], 0),
        ('Your contact: {"name": "Sam"}. I could use get_b if you like.', [], [], 0),
    ],
)
def test_text_calls(text, calls, earlier, expected):
    response = ModelResponse([TextPart(text), *map(ToolCallPart, calls)])
    assert text_calls(response, CATALOGUE, {*calls, *earlier}) == expected
