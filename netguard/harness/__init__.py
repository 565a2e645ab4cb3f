"""Agent harnesses: their payloads and replies, and installing the hook."""
