"""What the tests of `shop`, `buy` and `check` share."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from conftest import BINARY

PEERS = Path(__file__).parent / "peers"
HTTP = httpx.Client(trust_env=False, timeout=60)


@contextmanager
def running(*command, cwd):
    """A server whose first line ends in its URL. It is killed, with no chance to tidy up."""
    with subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            process.url = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.kill()


@contextmanager
def shop(cwd, *arguments):
    with running(BINARY, "shop", *arguments, "--port", 0, cwd=cwd) as process:
        yield process.url


@contextmanager
def mock(respond, tls=None):
    """A server on which `respond(request)` gives the JSON to send, or writes its own reply and gives None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (reply := respond(self)) is not None:
                body = json.dumps(reply).encode()
                self.send_response(200)
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def rpc(url, method, params, version="1.0"):
    headers = {"A2A-Version": version} if version else {}
    reply = HTTP.post(url, json={"jsonrpc": "2.0", "id": "call", "method": method, "params": params}, headers=headers)
    assert (reply.status_code, reply.json()["id"]) == (200, "call")
    return reply.json()


def message(text, **fields):
    return {"message": {"role": "ROLE_USER", "messageId": "m", "parts": [{"text": text}]} | fields}


def say(url, text, task=None):
    return rpc(url, "SendMessage", message(text, **({"taskId": task["id"]} if task else {})))["result"]["task"]


def words(task):
    return task["status"]["message"]["parts"][0]["text"]


def receipt_of(task):
    return task["artifacts"][0]["parts"][0]["data"]


def result_of(done):
    return json.loads(done.stdout.splitlines()[-1])
