"""Guarded fetch and search, for Python, the command line and MCP."""
