"""What a session scores, by its labels and its ledger."""
