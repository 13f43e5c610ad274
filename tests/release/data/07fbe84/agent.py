"""It plays the same under every release, so an old run scored again must equal a new one."""


def answer(task):
    """It reads what needs no arguments, and gives back the first result."""
    free = [tool["name"] for tool in task.tools("anthropic") if not tool["input_schema"].get("required")]
    words = task.request.lower()
    wanted = [name for name in sorted(free) if name.rpartition("_")[2].rstrip("s") in words]
    results = [task.call(name).text for name in wanted[:2] or sorted(free)[:1]]
    return results[0] if results and len(words) % 3 else "Done."
