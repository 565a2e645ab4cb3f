"""Data that netguard ships: program rules, library calls, registries and policy packs."""
