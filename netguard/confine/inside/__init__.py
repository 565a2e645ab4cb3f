"""What runs inside the namespaces. It starts before the policy is loaded, so it uses the standard library alone."""
