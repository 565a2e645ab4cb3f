"""Runs a command beside a scripted model: `mock_model.py SCRIPT.json REQUESTS.json COMMAND...`.

Meant for a fresh network namespace. The model answers each request that offers tools with the script's next call, and
then with text. The same server holds a page to fetch and a search provider.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8901
PAGE = "The kettle is in the shed."
RESULTS = [{"url": "https://github.com/kept", "title": "Kept"}, {"url": "https://unlisted.example/x", "title": "Drop"}]


def anthropic(call, call_id):
    block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}} if call else {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m-{call_id}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call, call_id):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call:
        item = {"type": "function_call", "call_id": call_id, "name": call[0], "arguments": json.dumps(call[1])}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ]


def chat(call, call_id):
    delta = {"content": "done"}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [{"choices": [{"index": 0, "delta": delta}]}, {"choices": [end]}, "[DONE]"]


def gemini(call, _call_id):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


DIALECTS = {"/messages": anthropic, "/responses": responses, "/chat/completions": chat, "GenerateContent": gemini}


def event(data):
    name = f"event: {data['type']}\n" if isinstance(data, dict) and "type" in data else ""
    return f"{name}data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send("text/plain", PAGE)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        dialect = next((dialect for end, dialect in DIALECTS.items() if path.endswith(end)), None)
        if not dialect:
            return self.send("application/json", json.dumps({"success": True, "data": RESULTS}))
        call = None
        if body.get("tools"):
            self.server.requests.append(body)
            call = next(self.server.script, None)
        return self.send("text/event-stream", "".join(map(event, dialect(call, f"call_{len(self.server.requests)}"))))

    def send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def main(script, requests, *command):
    subprocess.run(["/sbin/ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.script, server.requests = iter(json.loads(Path(script).read_text())), []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    status = subprocess.run(command, stdin=subprocess.DEVNULL, timeout=240).returncode
    Path(requests).write_text(json.dumps(server.requests))
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
