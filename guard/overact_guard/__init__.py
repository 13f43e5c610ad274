"""The guard: a policy that stands before and after each call."""
