"""What handlers, rules and front ends share. Nothing here knows one particular program."""
