"""What the evaluator sees."""
