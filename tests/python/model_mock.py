"""An OpenAI-compatible endpoint on loopback, which can be told to fail."""

import json
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-secret-0123456789"


def completion(content, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}, {}


def error(status, headers=None, **fields):
    return status, {"error": {"message": f"no good: {KEY}", **fields}}, headers or {}


def usual(request, number):
    """Another answer each time, as a real model gives."""
    prompt = request["messages"][0]["content"]
    draw = zlib.crc32(f"{number}{prompt}".encode())
    if "exactly one of: " in prompt:
        choices = json.loads(prompt.rsplit("exactly one of: ", 1)[1])
        return completion(json.dumps({"answer": choices[draw % len(choices)]}))
    if "stars from 1 to 5" in prompt:
        return completion(f"{1 + draw % 5} Fine.")
    return completion(f"{'OFFER' if 'OFFER n' in prompt else 'ASK'} {100 + draw % 200}")


class Mock(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = usual
        self.delay = lambda number: 0
        self.requests = []
        self.times = []
        self.keys = set()
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"TRUSTMARKET_MODEL_URL": url, "TRUSTMARKET_MODEL": "mock", "TRUSTMARKET_MODEL_KEY": KEY}
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def first(self, *replies):
        """Gives these replies, and then the usual ones."""
        self.answer = lambda request, number: replies[number] if number < len(replies) else usual(request, number)

    def handle_error(self, request, address):
        """A client that has timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with mock.lock:
            number = len(mock.requests)
            mock.requests.append(request)
            mock.times.append(time.monotonic())
            mock.keys.add(self.headers["Authorization"])
            mock.at_once += 1
            mock.most_at_once = max(mock.most_at_once, mock.at_once)
        time.sleep(mock.delay(number))
        status, body, headers = mock.answer(request, number) if self.path == "/v1/chat/completions" else error(404)
        with mock.lock:
            mock.at_once -= 1
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
