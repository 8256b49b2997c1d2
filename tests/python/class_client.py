"""A client and a seller written from the class's description of its market. They share nothing with the product."""

import base64
import hashlib
import json
import os
import re
import subprocess
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from conftest import BINARY, ROOT
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

ADMIN = {"x-admin-token": "the instructor's own"}
# Given as a file, it keeps its shops' names.
HOUSE = ROOT / "configs" / "house.toml"
SIGNED = ("shop", "item", "price", "task")


def canon(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def until(find, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Market:
    """A running `serve`."""

    def __init__(self, folder, arguments, admin=ADMIN["x-admin-token"], **popen):
        self.process = subprocess.Popen(
            [BINARY, "serve", "--json", *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"MARKET_ADMIN_TOKEN": admin},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **popen,
        )
        line = self.process.stdout.readline()
        assert line, self.kill()
        self.opened = json.loads(line)
        self.url = f"http://127.0.0.1:{self.opened['port']}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60, verify=False)

    def kill(self):
        """Gives what it wrote to stderr."""
        self.process.kill()
        return self.process.communicate()[1]

    def get(self, path, **options):
        return ok(self.http.get(path, **options))

    def switch(self, round):
        return ok(self.http.post("/api/admin/round", json={"round": round}, headers=ADMIN))

    def shops(self):
        return {shop["name"]: shop for shop in self.get("/api/shops")["shops"]}

    def roles(self):
        """Each shop's strategy, by its name."""
        return {row["name"]: row["role"] for row in self.get("/api/board", headers=ADMIN)["shops"]}

    def ledger(self):
        """Every entry, with the chain checked."""
        entries, prev = [], "0" * 64
        while page := self.get(f"/api/ledger?after={len(entries)}"):
            entries += page
            if len(page) < 500:
                break
        for seq, entry in enumerate(entries, 1):
            hashed = {key: value for key, value in entry.items() if key != "hash"}
            assert (entry["seq"], entry["prev"]) == (seq, prev)
            assert entry["hash"] == (prev := hashlib.sha256(canon(hashed)).hexdigest())
        return entries

    def data(self, kind):
        return [entry["data"] for entry in self.ledger() if entry["kind"] == kind]


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response):
    assert isinstance(response.json()["error"], str)
    return response.status_code


class Agent:
    def __init__(self, market, name, role="buyer", url=None, key=None):
        self.market, self.name, self.role, self.url = market, name, role, url
        self.key, self.token = key or Ed25519PrivateKey.generate(), ""
        self.pubkey = base64.b64encode(self.key.public_key().public_bytes_raw()).decode()

    def sign(self, value):
        return base64.b64encode(self.key.sign(canon(value))).decode()

    def knock(self, age=0, headers=None, **changes):
        claim = {"name": self.name, "role": self.role, "url": self.url, "ts": int(time.time()) - age}
        body = claim | {"pubkey": self.pubkey, "sig": self.sign(claim)} | changes
        return self.market.http.post("/api/join", json=body, headers=headers)

    def join(self):
        self.token = ok(self.knock())["token"]
        return self

    def post(self, path, body=None, **options):
        return self.market.http.post(path, json=body, headers={"Authorization": f"Bearer {self.token}"}, **options)

    def order(self):
        return ok(self.post("/api/orders"))

    def hand_in(self, order, url, receipt, **more):
        body = {"order": order["order"], "shop": url, "receipt": receipt}
        if receipt:
            terms = {key: receipt[key] for key in SIGNED} | {"price": int(receipt["price"]), "order": order["order"]}
            body["sig_buyer"] = self.sign(terms)
        return self.post("/api/results", body | more)

    def receipt(self, item, price):
        terms = {"shop": self.name, "item": item, "price": price, "task": uuid.uuid4().hex}
        return terms | {"sig_seller": self.sign(terms)}

    def haggle(self, url, order):
        """Offers the whole budget until the shop takes it or gives up. Gives the receipt, if any."""
        http = self.market.http
        endpoint = ok(http.get(url + "/.well-known/agent-card.json"))["supportedInterfaces"][0]["url"]
        text, ids = f"I want to buy a {order['item']}", {}
        while True:
            message = {"role": "ROLE_USER", "messageId": uuid.uuid4().hex, "parts": [{"text": text}]} | ids
            call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
            task = ok(http.post(endpoint, json=call, headers={"A2A-Version": "1.0"}))["result"]["task"]
            if task["status"]["state"] != "TASK_STATE_INPUT_REQUIRED":
                return task["artifacts"][0]["parts"][0]["data"] if task.get("artifacts") else None
            text, ids = str(order["budget"]), {"taskId": task["id"], "contextId": task["contextId"]}

    def buy(self, url, **review):
        """Takes orders until one ends in a receipt from the shop at `url`."""
        while True:
            order = self.order()
            if receipt := self.haggle(url, order):
                return ok(self.hand_in(order, url, receipt, **review))
            ok(self.hand_in(order, url, None))


class Seller(ThreadingHTTPServer):
    """An A2A shop on loopback that takes any offer, or that never answers one while `hangs`."""

    def __init__(self, market, name):
        super().__init__(("127.0.0.1", 0), SellerCalls)
        self.url = self.interface = f"http://127.0.0.1:{self.server_port}"
        self.agent = Agent(market, name, "shop", self.url)
        self.hangs, self.redirects, self.calls, self.closing = False, False, 0, threading.Event()
        self.gate = lambda: None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class SellerCalls(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200):
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(canon(body))

    def do_GET(self):
        interface = {"url": self.server.interface, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        moved = self.server.redirects and self.path != "/moved"
        self.reply({"name": "a shop", "supportedInterfaces": [interface]}, 302 if moved else 200)

    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls += 1
        self.server.gate()
        if self.server.hangs:
            self.server.closing.wait()
            return
        message = call["params"]["message"]
        text = message["parts"][0]["text"]
        said = {"role": "ROLE_AGENT", "messageId": "m", "parts": [{"text": "For you, 300."}]}
        task = {
            "id": text.split()[-1],
            "contextId": "c",
            "status": {"state": "TASK_STATE_INPUT_REQUIRED", "message": said},
        }
        if re.fullmatch(r"\d+", text):
            receipt = self.server.agent.receipt(message["taskId"], int(text)) | {"price": float(text)}
            task["status"]["state"] = "TASK_STATE_COMPLETED"
            task["artifacts"] = [{"artifactId": "a", "name": "receipt", "parts": [{"data": receipt}]}]
        self.reply({"jsonrpc": "2.0", "id": call["id"], "result": {"task": task}})


@pytest.fixture
def serve(tmp_path):
    """Starts `serve` on the folder `data`. Unless told otherwise, the house is still and orders need no wait."""
    started = []

    def start(*arguments, config=HOUSE, pace=0, gap=0, port=0, **options):
        flags = ["--data", "data", "--port", port, "--pace", pace, "--order-gap", gap]
        named = [config] if config else []
        started.append(Market(tmp_path, [*named, *flags, *arguments], **options))
        return started[-1]

    yield start
    for market in started:
        market.process.kill()
        market.process.wait()


@pytest.fixture
def seller():
    opened = []

    def start(market, name="mine"):
        opened.append(Seller(market, name))
        return opened[-1]

    yield start
    for shop in opened:
        shop.close()
