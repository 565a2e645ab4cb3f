"""The policy: its schema, its patterns, loading it, and a pure evaluator."""
