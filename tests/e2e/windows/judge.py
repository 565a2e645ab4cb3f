"""Runs under Windows. Gives each payload to the resident as the hook's client does, and prints the replies."""

import json
import sys

from netguard.resident import client, deadlines, wire

deadlines.PATIENCE = 100  # Wine does not tell whether another process is at work
replies = []
for payload in json.load(sys.stdin):
    request = wire.new_request(json.dumps(payload).encode(), {"--harness": sys.argv[1]})
    replies.append(client.ask_resident(request, deadlines.Deadline(100)).out.decode())
print(json.dumps(replies))
