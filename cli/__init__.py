"""The `netguard` command."""
