"""The audit log: OCSF records in an append-only spool."""
