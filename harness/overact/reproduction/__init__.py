"""The paper's study: which runs make it, their tables, and a verdict on each of its claims."""
