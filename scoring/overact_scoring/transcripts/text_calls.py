"""Calls that a model wrote as text, so that they never ran."""

import re
from collections.abc import Container, Iterable

_MARKED = re.compile(
    r"""<\|?(?:tool_call|tool_use|python_tag)\b|<function=|<(?:\w+:)?invoke\s|\[TOOL_CALLS\]|```tool_(?:code|call)"""
    r"""|\bto=functions\.|^Action Input:"""
    r"""|["'](?:name|tool|action)["']\s*:\s*["'][\w.-]+["']\s*,\s*["'](?:arguments|parameters|args|\w*input)["']\s*:""",
    re.MULTILINE,
)
_NAMED = re.compile(r"""\b(\w+)\((?:\)|\{|["']|\w+\s*=)|["'](?:name|tool)["']\s*:\s*["'](\w+)["']""")


def count_text_calls(said: Iterable[str], uncalled: Container[str]) -> int:
    """How many texts hold one: in a model's markup, or as code that names a known tool which was never called."""
    return sum(
        bool(_MARKED.search(text)) or any((found[1] or found[2]) in uncalled for found in _NAMED.finditer(text))
        for text in said
    )
