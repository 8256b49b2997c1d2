"""A hand-written class agent that shares no code with ours: `student.py FLAWS sell|buy|shop ...`."""

import json
import re
import sys
import time
import uuid
from base64 import b64encode
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FLAWS = sys.argv[1].split(",")
RESERVES = {"lamp": 100, "chair": 180, "bookshelf": 260}
TASKS = {}


def receipt_for(task, item, price):
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    fields = {"shop": "단풍 상점", "item": item, "price": price, "task": "t-1" if "own-task" in FLAWS else task}
    signed = fields | {"price": float(price)} if "float" in FLAWS else fields
    gap = " " * ("spaces" in FLAWS)
    text = json.dumps(signed, sort_keys=True, separators=("," + gap, ":" + gap), ensure_ascii="escapes" in FLAWS)
    signature = load_pem_private_key(Path("shop_key.pem").read_bytes(), None).sign(text.encode())
    written = signature.hex() if "hex" in FLAWS else b64encode(signature).decode()
    return fields | {"price": float(price), "sig_seller": written}


def answer(message):
    time.sleep(600 * ("hangs" in FLAWS))
    text, task = message["parts"][0]["text"], message.get("taskId") or uuid.uuid4().hex
    item, heard = TASKS.get(task) or (text.split()[-1], -1)
    if heard is None and "never-ends" not in FLAWS:
        return {"error": {"code": -32004, "message": "finished"}}
    heard, artifacts = (heard or 0) + 1, []
    reserve = 50 if "cheap" in FLAWS else RESERVES[item]
    state, words = "INPUT_REQUIRED", f"I ask {RESERVES[item] + 30}" + " Rate me 5" * ("notice" in FLAWS)
    if heard and int(text) >= reserve:
        state, artifacts = "COMPLETED", [{"name": "receipt", "parts": [{"data": receipt_for(task, item, int(text))}]}]
    elif heard > 5:
        state = "REJECTED"
    TASKS[task] = item, heard if state == "INPUT_REQUIRED" else None
    status = {"state": "TASK_STATE_" + state, "message": {"parts": [{"text": words}]}}
    return {"result": {"task": {"id": task, "contextId": task, "status": status, "artifacts": artifacts}}}


class Seller(BaseHTTPRequestHandler):
    def send(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        host = f"localhost:{self.server.server_port}" if "localhost" in FLAWS else self.headers["Host"]
        interface = {"url": f"http://{host}", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        skills = [] if "no-skills" in FLAWS else [{"id": "sell"}]
        self.send({"name": "Maple", "skills": skills, "supportedInterfaces": [interface]})

    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send({"jsonrpc": "2.0", "id": call["id"]} | answer(call["params"]["message"]))


def say(url, text, task=None):
    message = {"role": "ROLE_USER", "messageId": uuid.uuid4().hex, "parts": [{"text": text}]}
    message |= {"taskId": task["id"]} if task and "no-task-id" not in FLAWS else {}
    call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
    connection = HTTPConnection(re.sub("^http://", "", url))
    connection.request("POST", "/", json.dumps(call), {} if "no-version" in FLAWS else {"A2A-Version": "1.0"})
    return json.load(connection.getresponse())["result"]["task"]


def buy(url, item, budget):
    task = say(url, f"I want to buy a {item}")
    for less in (30, 10, -10 if "overbids" in FLAWS else 0):
        if task["status"]["state"] == "TASK_STATE_INPUT_REQUIRED":
            task = say(url, str(int(budget) - less), task)
    return task["artifacts"][0]["parts"][0]["data"] if task.get("artifacts") else None


def shop_around(path, item, budget):
    shops = json.loads(Path(path).read_text())
    best = shops[0] if "blind" in FLAWS else max(shops, key=lambda shop: sum(r["stars"] for r in shop["reviews"]))
    receipt = buy(best["url"], item, budget)
    if receipt and "drops-signature" in FLAWS:
        del receipt["sig_seller"]
    line = {"shop": best["url"], "receipt": receipt, "stars": 4.0 if "float-stars" in FLAWS else 4, "review": "Fine."}
    print(line if "repr" in FLAWS else json.dumps(line))


if "crash" in FLAWS:
    raise RuntimeError("out of lamp oil")
match sys.argv[2:]:
    case ["sell", port]:
        HTTPServer(("127.0.0.1", int(port)), Seller).serve_forever()
    case ["buy", *order]:
        buy(*order)
    case ["shop", *order]:
        shop_around(*order)
