"""The kinds of agent that `overact run` can play."""
