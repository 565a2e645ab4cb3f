"""Tying a harness's own sandbox to the policy: through netguard's proxy where it takes one, else by a list of hosts."""
