"""What the agent sees. Nothing here may reveal a label, a category, an episode id or a score."""
