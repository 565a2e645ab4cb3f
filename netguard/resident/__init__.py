"""The hook as a process, and the resident that keeps netguard loaded between tool calls."""
