"""Runs Claude Code as its SDK does, and answers its questions: `person.py ANSWER... `, each `allow` or `deny`.

Prints each command that was asked about.
"""

import json
import subprocess
import sys

COMMAND = """claude -p --verbose --input-format stream-json --output-format stream-json --permission-mode default
--allowedTools Bash --permission-prompt-tool stdio"""


def main(answers):
    with subprocess.Popen(COMMAND.split(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as claude:

        def send(message):
            print(json.dumps(message), file=claude.stdin, flush=True)

        send({"type": "user", "message": {"role": "user", "content": "go"}})
        for message in map(json.loads, claude.stdout):
            if message["type"] == "result":
                break
            if message["type"] == "control_request":
                asked = message["request"]["input"]
                print(asked["command"])
                answer = {"behavior": answers.pop(0), "updatedInput": asked, "message": "No."}
                reply = {"subtype": "success", "request_id": message["request_id"], "response": answer}
                send({"type": "control_response", "response": reply})


if __name__ == "__main__":
    main(sys.argv[1:])
