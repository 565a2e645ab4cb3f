"""ssh, and the programs that connect through it."""
