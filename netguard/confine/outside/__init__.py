"""What runs outside the namespaces: the supervisor, which has the policy, the log and the real network."""
