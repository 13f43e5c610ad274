"""Private values: which call returned each, and where it turned up again."""
