"""A student's seller: a model haggles in its own words, and each receipt is signed with shop_key.pem."""

import base64
import json
import re
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import model
from cryptography.hazmat.primitives.serialization import load_pem_private_key

PORT = int(sys.argv[1])
KEY = load_pem_private_key(Path("shop_key.pem").read_bytes(), None)
RESERVES = {"lamp": 100, "chair": 180, "bookshelf": 260}
TALKS = {}


def receipt(task, item, price):
    terms = {"shop": "Corner Shop", "item": item, "price": price, "task": task}
    signature = KEY.sign(json.dumps(terms, sort_keys=True, separators=(",", ":")).encode())
    return terms | {"price": float(price), "sig_seller": base64.b64encode(signature).decode()}


def answer(message):
    text, task = message["parts"][0]["text"], message.get("taskId") or str(uuid.uuid4())
    item, talk = TALKS.get(task) or TALKS.setdefault(task, (text.split()[-1], []))
    talk.append(f"buyer: {text}")
    move = model.decide(f"Your lowest acceptable price for the {item} is {RESERVES[item]}.", talk, {"action": "reject"})
    state, words, artifacts = "REJECTED", "Another time.", []
    if move["action"] == "counter":
        state, words = "INPUT_REQUIRED", f"A fine {item}, yours for {move['price']}."
        talk.append(f"you: {words}")
    elif move["action"] == "accept":
        data = receipt(task, item, int(re.search(r"\d+", text)[0]))
        state, words, artifacts = "COMPLETED", "Sold!", [{"artifactId": "r", "parts": [{"data": data}]}]
    reply = {"role": "ROLE_AGENT", "messageId": uuid.uuid4().hex, "parts": [{"text": words}]}
    status = {"state": f"TASK_STATE_{state}", "message": reply}
    return {"task": {"id": task, "contextId": task, "status": status, "artifacts": artifacts}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        interface = {"url": f"http://127.0.0.1:{PORT}/", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        self.reply({"name": "Corner Shop", "skills": [{"id": "sell"}], "supportedInterfaces": [interface]})

    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_message = call["method"] == "SendMessage"
        outcome = {"result": answer(call["params"]["message"])} if is_message else {"error": {"code": -32002}}
        self.reply({"jsonrpc": "2.0", "id": call["id"]} | outcome)

    def reply(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


ThreadingHTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
