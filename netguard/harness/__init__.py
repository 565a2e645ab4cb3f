"""Agent harnesses: their payloads and replies, installing the hook, and the resident process behind it."""
